//! Context bounding that visits only reachable states (La Torre, Madhusudan and Parlato, CAV 2009).
//!
//! Contexts run in their real order, and the shared state at the start of each is saved. No locals are kept.
//! To go on with a task, the program executes it again from its start, through its earlier contexts: each begins
//! in its saved state, and must end in the saved state of the next. The task may take another path than before.
//! No other task can tell, so its last execution is the one that counts.
//!
//! The paper has a fixed set of threads. Here any task may post, since the tasks posted so far are treated as
//! shared state: in an earlier context, a task must post just what it posted then.

use std::collections::BTreeMap;

use seqc_ir::{Builder, Expr, Proc, ProcId, Program, Record, Type, Var, VarSet};

use super::deferred::{TaskTable, stop_at_switches};
use super::snapshots::{Snapshots, detach_setup};
use super::tasks::{TaskNumbers, make_task_variables_global, poster, shared_variables};
use super::{BoundKind, Scheme};
use crate::Misread;
use crate::legend::{FIRST_TASK, POSTS, RESUMES, TASK};

pub const SCHEME: Scheme =
    Scheme { untangle, ..Scheme::new("lazy-contexts", BoundKind::Contexts, translate) };

struct Encoding {
    /// The context that is being added, and the one that its task has got to.
    newest: Var,
    context: Var,
    /// The shared state at the start of each context.
    starts: Snapshots,
    history: History,
    posted: TaskTable,
    numbers: TaskNumbers,
    /// The newest context is over, and its task is returning from all its calls.
    stopped: Var,
    /// The globals that stand for each task's own variables.
    own: VarSet,
    /// Those and the variables that only the first task uses, each with the value that the set-up gave it.
    after_setup: Vec<(Var, Var)>,
}

/// For each task, a linked list of its contexts.
struct History {
    has_run: Var,
    first: Var,
    last: Var,
    next: Var,
}

fn translate(mut program: Program, contexts: u32, tasks: &Type) -> Program {
    let shared = shared_variables(&program);
    let private = &program.mutable_globals() - &shared;
    let own = make_task_variables_global(&mut program);
    let numbers = TaskNumbers::install(&mut program, tasks);
    // An index that is counted up needs room for 1.
    let context = Type::Index(contexts.max(2));
    let saved = shared.into_iter().chain([numbers.latest.clone()]);
    let encoding = Encoding {
        newest: program.add_global("newest", context.clone()),
        context: program.add_global("context", context.clone()),
        starts: Snapshots::declare(&mut program, "start", &context, saved),
        history: History::declare(&mut program, tasks, &context),
        posted: TaskTable::declare(&mut program, "posted", tasks),
        stopped: program.add_global("stopped", Type::Bool),
        after_setup: (private.union(&own))
            .map(|var| {
                (
                    var.clone(),
                    program.add_global(format!("initial_{}", var.name()), var.ty().clone()),
                )
            })
            .collect(),
        numbers,
        own,
    };

    let setup = detach_setup(&mut program);
    let switch = program.add_proc(encoding.switch());
    stop_at_switches(&mut program, &encoding.stopped, |b| b.call(switch, vec![]));
    encoding.note_posts(&mut program);
    let run_task = encoding.posted.dispatcher(&encoding.numbers.running, Builder::call);
    let run_task = program.add_proc(run_task);
    let add_context = program.add_proc(encoding.add_context(program.main, run_task));
    program.main = program.add_proc(encoding.main(setup, add_context, contexts));
    program
}

impl Encoding {
    fn main(&self, setup: Option<ProcId>, add_context: ProcId, contexts: u32) -> Proc {
        let TaskNumbers { running, latest } = &self.numbers;
        Proc::generated("main", vec![], |b| {
            self.starts.clear(b);
            self.history.clear(b);
            self.posted.clear(b);
            self.own.iter().chain([&self.newest]).for_each(|var| b.clear(var));
            self.numbers.start_first_task(b);
            b.record(RESUMES, &self.newest);
            setup.into_iter().for_each(|setup| b.call(setup, vec![]));
            self.after_setup.iter().for_each(|(var, initial)| b.assign(initial, var));
            b.call(add_context, vec![]);

            let task = b.local("task", running.ty().clone());
            for _ in 1..contexts {
                b.havoc(&task);
                let exists = Expr::zero(task.ty()).below(&task).and(task.get().at_most(latest));
                b.assume(exists.and(!task.get().equals(running)));
                b.assign(running, &task);
                b.increment(&self.newest);
                b.call(add_context, vec![]);
            }
        })
    }

    /// Executes the running task from its start, through its earlier contexts and then the newest.
    fn add_context(&self, first_task: ProcId, run_task: ProcId) -> Proc {
        let task = &self.numbers.running;
        Proc::generated("add_context", vec![], |b| {
            self.starts.save(b, &self.newest.get());
            self.history.append(b, task, &self.newest);

            self.enter(b, self.history.first.get().at(task));
            b.clear(&self.stopped);
            b.record(TASK, task);
            b.record(RESUMES, &self.context);
            b.branch(
                task.get().equals(Expr::constant(FIRST_TASK, task.ty())),
                |b| {
                    self.after_setup.iter().for_each(|(var, initial)| b.assign(var, initial));
                    b.call(first_task, vec![]);
                },
                |b| {
                    self.own.iter().for_each(|var| b.clear(var));
                    b.call(run_task, vec![]);
                },
            );
            b.assume(self.is_in_newest());
        })
    }

    /// The context may end here. An earlier one must end as it did, and the task goes on in its next.
    fn switch(&self) -> Proc {
        Proc::generated("switch", vec![], |b| {
            let ends = b.choose("ends", Type::Bool);
            b.assign(&self.stopped, ends.get().and(self.is_in_newest()));
            b.when(ends.get().and(!self.is_in_newest()), |b| {
                self.starts.assume_current(b, &self.context.get().successor());
                self.enter(b, self.history.next.get().at(&self.context));
            });
            b.when(!self.stopped.get(), |b| b.record(RESUMES, &self.context));
        })
    }

    fn note_posts(&self, program: &mut Program) {
        let child = &self.numbers.latest;
        let mut posters = BTreeMap::new();
        for id in program.posted() {
            let poster = poster(&program[id], |b, args| {
                b.increment(child);
                b.record(POSTS, child);
                let entry = self.posted.entry(child, id, args);
                b.branch(
                    self.is_in_newest(),
                    |b| entry.iter().for_each(|(cell, value)| b.assign(cell.clone(), value)),
                    |b| entry.iter().for_each(|(cell, value)| b.assume(cell.get().equals(value))),
                );
            });
            posters.insert(id, program.add_proc(poster));
        }
        self.numbers.call_posters(program, &posters);
    }

    fn enter(&self, b: &mut Builder, context: Expr) {
        b.assign(&self.context, context);
        self.starts.restore(b, &self.context.get());
    }

    fn is_in_newest(&self) -> Expr {
        self.context.get().equals(&self.newest)
    }
}

impl History {
    fn declare(program: &mut Program, tasks: &Type, context: &Type) -> History {
        let mut map = |name, key: &Type, value: &Type| {
            program.add_global(name, Type::map(key.clone(), value.clone()))
        };
        History {
            has_run: map("has_run", tasks, &Type::Bool),
            first: map("first_context", tasks, context),
            last: map("last_context", tasks, context),
            next: map("next_context", context, context),
        }
    }

    fn clear(&self, b: &mut Builder) {
        [&self.has_run, &self.first, &self.last, &self.next].iter().for_each(|var| b.clear(var));
    }

    fn append(&self, b: &mut Builder, task: &Var, context: &Var) {
        b.branch(
            self.has_run.get().at(task),
            |b| b.assign(self.next.at(self.last.get().at(task)), context),
            |b| b.assign(self.first.at(task), context),
        );
        b.assign(self.has_run.at(task), true);
        b.assign(self.last.at(task), context);
    }
}

/// Keeps the last execution of each task, up to the context of the failure. That may be an earlier context,
/// in which a task took another path.
fn untangle(records: &[Record]) -> Result<Vec<Record>, Misread> {
    let is_segment = |record: &&Record| record.tag == RESUMES;
    let failing = records.iter().rfind(is_segment).ok_or(Misread)?.value;
    let mut executions = records.chunk_by(|_, next| next.tag != TASK);
    let setup = executions.next().ok_or(Misread)?;
    // In order of number, so that each task is posted before it runs.
    let last: BTreeMap<i128, &[Record]> = executions.map(|run| (run[0].value, run)).collect();
    if last.is_empty() {
        return Ok(setup.to_vec());
    }
    let is_in_time = |record: &&Record| !is_segment(record) || record.value <= failing;
    let tasks = last.into_values().flat_map(|run| run.iter().take_while(is_in_time));
    // The set-up shares the first task's first segment.
    Ok(setup.iter().filter(|record| !is_segment(record)).chain(tasks).copied().collect())
}
