//! What the schemes share that only note a post, and run its task later. They visit reachable states only, so
//! assertions stay as they are.

use std::collections::BTreeMap;

use seqc_ir::{
    Builder, CallGraph, Edges, Expr, Place, Proc, ProcId, Program, Stmt, StmtKind, Type, Var,
};

/// For each task number, the procedure that the task runs and its arguments.
pub struct TaskTable {
    /// 0 where there is no task.
    procedure: Var,
    columns: BTreeMap<ProcId, Columns>,
}

/// How the table holds the tasks of one procedure.
struct Columns {
    number: Expr,
    args: Vec<Var>,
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
            let (number, args) = (Expr::constant(number, &numbers), args.collect());
            columns.insert(id, Columns { number, args });
        }
        TaskTable { procedure, columns }
    }

    pub fn clear(&self, b: &mut Builder) {
        b.clear(&self.procedure);
        self.columns.values().flat_map(|columns| &columns.args).for_each(|arg| b.clear(arg));
    }

    /// The cells that say that `task` runs `proc(args)`, each with its value.
    pub fn entry(&self, task: &Var, proc: ProcId, args: Vec<Expr>) -> Vec<(Place, Expr)> {
        let columns = &self.columns[&proc];
        let cells = columns.args.iter().map(|column| column.at(task));
        [(self.procedure.at(task), columns.number.clone())]
            .into_iter()
            .chain(cells.zip(args))
            .collect()
    }

    /// A procedure that runs `task`, which must be in the table. `run` gets its procedure and arguments.
    pub fn dispatcher(
        &self,
        task: &Var,
        mut run: impl FnMut(&mut Builder, ProcId, Vec<Expr>),
    ) -> Proc {
        Proc::generated("run_task", vec![], |b| {
            for (&proc, Columns { number, args }) in &self.columns {
                b.when(self.procedure.get().at(task).equals(number), |b| {
                    run(b, proc, args.iter().map(|column| column.get().at(task)).collect());
                    b.leave();
                });
            }
            b.assume(false);
        })
    }

    pub fn remove(&self, b: &mut Builder, task: &Var) {
        b.assign(self.procedure.at(task), Expr::zero(self.procedure.ty().cell()));
    }
}

/// What the source calls a posted procedure.
pub fn task_name(proc: &Proc) -> &str {
    proc.name.strip_prefix("task_").unwrap_or(&proc.name)
}

/// For each procedure, whether a posted task may run it.
pub fn in_posted_tasks(program: &Program) -> Vec<bool> {
    CallGraph::new(program, Edges::Calls).reachable(program.posted())
}

pub fn only_main_posts(program: &Program) -> bool {
    let in_posted_task = in_posted_tasks(program);
    program.proc_ids().all(|id| !in_posted_task[id.0] || program[id].posted().is_empty())
}

/// For each procedure, whether a call of it may come to a switch point.
pub fn may_switch(program: &Program) -> Vec<bool> {
    CallGraph::new(program, Edges::Calls).reaches(|id| program[id].any(Stmt::is_switch_point))
}

/// Replaces each `yield` by what `switch` builds. If that sets `stopped`, the task returns from all its calls.
pub fn stop_at_switches(program: &mut Program, stopped: &Var, switch: impl Fn(&mut Builder)) {
    let may_stop = may_switch(program);
    program.rewrite(|b, stmt| {
        match stmt.kind {
            StmtKind::Yield => switch(b),
            StmtKind::Call { proc, .. } if may_stop[proc.0] => b.keep(stmt),
            _ => return b.keep(stmt),
        }
        b.when(stopped, Builder::leave);
    });
}
