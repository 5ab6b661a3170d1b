//! What the schemes share that only note a post, and run its task later. They visit reachable states only, so
//! assertions stay as they are.

use std::collections::BTreeMap;

use seqc_ir::{Builder, Expr, ProcId, Program, Type, Var};

use crate::lower::waits::task_name;

/// For each task number, the procedure that the task runs and its arguments.
pub struct TaskTable {
    /// 0 where there is no task.
    procedure: Var,
    /// For each procedure, its number and a column for each argument.
    columns: BTreeMap<ProcId, (Expr, Vec<Var>)>,
}

impl TaskTable {
    pub fn declare(program: &mut Program, name: &str, tasks: &Type) -> TaskTable {
        let posted = program.posted();
        let numbers = Type::Index(posted.len() as u32 + 1);
        let procedure = program.add_global(name, Type::map(tasks.clone(), numbers.clone()));
        let mut columns = BTreeMap::new();
        for (id, number) in posted.into_iter().zip(1u32..) {
            let prefix = task_name(&program[id]).to_owned();
            let args = program[id].params.clone().into_iter().map(|param| {
                let column = Type::map(tasks.clone(), param.ty().clone());
                program.add_global(format!("{prefix}_{}", param.name()), column)
            });
            columns.insert(id, (Expr::constant(number, &numbers), args.collect()));
        }
        TaskTable { procedure, columns }
    }

    pub fn clear(&self, b: &mut Builder) {
        b.clear(&self.procedure);
        b.clear_all(self.columns.values().flat_map(|(_, args)| args));
    }

    /// Notes that `task` runs `proc(args)`. Unless the post `is_new`, the table must say so already.
    pub fn enter(&self, b: &mut Builder, task: &Var, proc: ProcId, args: &[Expr], is_new: Expr) {
        let (number, columns) = &self.columns[&proc];
        let cells = || [(&self.procedure, number)].into_iter().chain(columns.iter().zip(args));
        b.branch(
            is_new,
            |b| cells().for_each(|(column, value)| b.assign(column.at(task), value)),
            |b| cells().for_each(|(column, value)| b.assume(column.get().at(task).equals(value))),
        );
    }

    /// Runs `task`, which must be in the table. `run` gets its procedure and arguments.
    pub fn run(&self, b: &mut Builder, task: &Var, run: impl Fn(&mut Builder, ProcId, Vec<Expr>)) {
        for (&proc, (number, args)) in &self.columns {
            b.when(self.procedure.get().at(task).equals(number), |b| {
                run(b, proc, args.iter().map(|column| column.get().at(task)).collect());
                b.leave();
            });
        }
        b.assume(false);
    }

    pub fn remove(&self, b: &mut Builder, task: &Var) {
        b.assign(self.procedure.at(task), Expr::zero(self.procedure.ty().cell()));
    }
}

/// The set-up runs once, however often the first task does.
pub fn detach_setup(program: &mut Program) -> Option<ProcId> {
    let (main, setup) = (program.main, program.setup.take()?);
    program[main].body.retain(|stmt| stmt.callee() != Some(setup));
    Some(setup)
}
