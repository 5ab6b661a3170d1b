//! Lazy round-robin for any number of tasks, by linear interfaces (La Torre, Madhusudan and Parlato, CAV 2010
//! and FIT 2012).
//!
//! The tasks from some number on form a *block*. Its linear interface is the shared state in which it starts each
//! round, `input`, and that in which it ends it. A block is its first task followed by a smaller block, so
//! one recursive procedure computes interfaces for any number of tasks. Each block ends the round, so all
//! have the same `end`, and that is where `main` starts the next one.
//!
//! No task's locals outlive its call. To run a task in a round, it is run again from its start, and has to leave
//! each earlier round in the state `output`, from which the block behind it has just been seen to reach `end`.
//! So every state on the way is reachable, and an assertion fails on the spot.
//!
//! The papers' tasks are all alike, and exist from the start. Here `main` is a task like the others, so the number
//! of tasks is shared state, and a table says what each runs. In a round that it repeats, `main` must post what it did.
//!
//! The papers keep a task on the stack, and call the block behind it at each switch point. A bounded verifier
//! would inline that call once for each switch point of each task before it. Here the task returns first.

mod class;
mod runs;

use std::collections::BTreeMap;

use seqc_ir::{Builder, Expr, Proc, ProcId, Program, Type, Var, VarSet};

use super::deferred::{TaskTable, stop_at_switches};
use super::snapshots::{Snapshots, detach_setup};
use super::tasks::{TaskNumbers, make_task_variables_global, poster, shared_variables};
use super::{BoundKind, Scheme};
use crate::legend::{FIRST_TASK, POSTS, RESUMES, TASK};

pub const SCHEME: Scheme = Scheme {
    admit: class::admit,
    untangle: runs::keep_last_runs,
    ..Scheme::new("lazy-param", BoundKind::Rounds, translate)
};

struct Encoding {
    rounds: u32,
    /// For each round, the shared state in which the running task starts it, in which it leaves it, and in which
    /// the last task leaves it.
    input: Snapshots,
    output: Snapshots,
    end: Snapshots,
    /// The round whose output this run of a task is to find, and the one that it has got to.
    newest: Var,
    round: Var,
    /// The task has left the newest round, and is returning from all its calls.
    stopped: Var,
    numbers: TaskNumbers,
    /// `numbers.latest` as shared state. `main` keeps its own count, which a verifier can fold to a constant.
    last_task: Var,
    posted: TaskTable,
    /// The globals that stand for each task's own variables.
    own: VarSet,
}

fn translate(mut program: Program, rounds: u32, tasks: &Type) -> Program {
    let children = class::most_children(&program, tasks);
    program.max_active = program.max_active.max(Some(children));
    let mut shared = shared_variables(&program);
    let private = &program.mutable_globals() - &shared;
    let last_task = program.add_global("last_task", tasks.clone());
    shared.insert(last_task.clone());
    let round = Type::Index(rounds);
    let encoding = Encoding {
        rounds,
        input: Snapshots::declare(&mut program, "input", &round, shared.clone()),
        output: Snapshots::declare(&mut program, "output", &round, shared.clone()),
        end: Snapshots::declare(&mut program, "end", &round, shared),
        newest: program.add_global("newest", round.clone()),
        round: program.add_global("round", round),
        stopped: program.add_global("stopped", Type::Bool),
        numbers: TaskNumbers::install(&mut program, tasks),
        last_task,
        posted: TaskTable::declare(&mut program, "posted", tasks),
        own: make_task_variables_global(&mut program),
    };

    let (setup, has_children) = (detach_setup(&mut program), !program.posted().is_empty());
    let switch = program.add_proc(encoding.switch());
    stop_at_switches(&mut program, &encoding.stopped, |b| b.call(switch, vec![]));
    encoding.note_posts(&mut program);
    let run_main = program.add_proc(encoding.run_main(program.main, switch));
    let blocks = if has_children { encoding.add_blocks(&mut program, switch) } else { Vec::new() };
    program.main = program.add_proc(encoding.main(setup, &private, run_main, &blocks));
    program
}

impl Encoding {
    fn main(
        &self,
        setup: Option<ProcId>,
        private: &VarSet,
        run_main: ProcId,
        blocks: &[ProcId],
    ) -> Proc {
        let first_task = Expr::constant(FIRST_TASK, self.last_task.ty());
        Proc::generated("main", vec![], |b| {
            [&self.input, &self.output, &self.end].iter().for_each(|states| states.clear(b));
            self.posted.clear(b);
            self.own.iter().for_each(|var| b.clear(var));
            self.numbers.start_first_task(b);
            b.assign(&self.last_task, &first_task);
            b.record(RESUMES, self.nth(0));
            setup.into_iter().for_each(|setup| b.call(setup, vec![]));
            let after_setup: Vec<(&Var, Var)> = (private.union(&self.own))
                .chain([&self.numbers.latest])
                .map(|var| (var, b.save(format!("initial_{}", var.name()), var)))
                .collect();

            for round in 0..self.rounds {
                self.input.save(b, &self.nth(round));
                after_setup.iter().for_each(|(var, initial)| b.assign(*var, initial));
                b.call(run_main, vec![first_task.clone(), self.nth(round)]);
                if let Some(&block) = blocks.get(round as usize) {
                    self.block_behind(b, &first_task, block);
                }
                self.end.save(b, &self.nth(round));
            }
        })
    }

    /// Returns [`Self::linear_interface`] for each round.
    fn add_blocks(&self, program: &mut Program, switch: ProcId) -> Vec<ProcId> {
        let dispatcher = self.posted.dispatcher(&self.numbers.running, Builder::call);
        let dispatcher = program.add_proc(dispatcher);
        let run_child = program.add_proc(self.run_child(dispatcher, switch));
        let mut blocks = Vec::new();
        for round in 0..self.rounds {
            let (earlier, itself) = (blocks.last().copied(), ProcId(program.procs.len()));
            blocks.push(program.add_proc(self.linear_interface(round, run_child, earlier, itself)));
        }
        blocks
    }

    /// Takes the block that starts at `task` from `input` to a state in which it ends `round`, and leaves its first
    /// task's `output`. `earlier` does the same for the round before.
    fn linear_interface(
        &self,
        round: u32,
        run_child: ProcId,
        earlier: Option<ProcId>,
        itself: ProcId,
    ) -> Proc {
        let task = Var::local("task", self.last_task.ty().clone());
        Proc::generated(format!("linear_interface_{round}"), vec![task.clone()], |b| {
            if let Some(earlier) = earlier {
                b.call(earlier, vec![task.get()]);
                self.end.assume_current(b, &self.nth(round - 1));
            }
            b.call(run_child, vec![task.get(), self.nth(round)]);
            self.block_behind(b, &task.get(), itself);
        })
    }

    /// The output of `task` is the input of the tasks after it, if there are any yet.
    fn block_behind(&self, b: &mut Builder, task: &Expr, linear_interface: ProcId) {
        b.when(task.below(&self.last_task), |b| {
            let kept: Vec<(&Var, Var)> = (self.input.maps().chain(self.output.maps()))
                .map(|map| (map, b.save(format!("own_{}", map.name()), map)))
                .collect();
            self.input.maps().zip(self.output.maps()).for_each(|(to, from)| b.assign(to, from));
            b.call(linear_interface, vec![task.successor()]);
            kept.iter().for_each(|(map, saved)| b.assign(*map, saved));
        });
    }

    fn run_main(&self, main: ProcId, switch: ProcId) -> Proc {
        self.run("run_main", switch, |b| b.call(main, vec![]))
    }

    /// A child sits out the rounds before its post.
    fn run_child(&self, dispatcher: ProcId, switch: ProcId) -> Proc {
        self.run("run_child", switch, |b| {
            self.own.iter().for_each(|var| b.clear(var));
            b.call(switch, vec![]);
            b.when(!self.stopped.get(), |b| {
                b.assume(self.numbers.running.get().at_most(&self.last_task));
                b.call(dispatcher, vec![]);
            });
        })
    }

    /// The procedure that runs a task from its start through a given round, and adds that to `output`.
    fn run(&self, name: &str, switch: ProcId, body: impl FnOnce(&mut Builder)) -> Proc {
        let task = Var::local("task", self.last_task.ty().clone());
        let through = Var::local("through", self.round.ty().clone());
        Proc::generated(name, vec![task.clone(), through.clone()], |b| {
            b.assign(&self.numbers.running, &task);
            b.record(TASK, &task);
            b.assign(&self.newest, &through);
            b.clear(&self.stopped);
            self.enter(b, 0);
            body(b);
            // A task that has ended sits out the rounds that are left.
            b.when(!self.stopped.get(), |b| b.call(switch, vec![]));
            b.assume(&self.stopped);
            self.output.save(b, &through.get());
        })
    }

    /// At a switch point a task leaves any number of rounds, and one that it repeats as it did before.
    fn switch(&self) -> Proc {
        Proc::generated("switch", vec![], |b| {
            let leaves = b.local("leaves", Type::Bool);
            for round in 0..self.rounds - 1 {
                let this = self.nth(round);
                let is_repeating = this.below(&self.newest).and(self.round.get().equals(&this));
                b.havoc(&leaves);
                b.when(is_repeating.and(&leaves), |b| {
                    self.output.assume_current(b, &this);
                    self.enter(b, round + 1);
                });
            }
            b.havoc(&leaves);
            b.assign(&self.stopped, self.is_in_newest().and(&leaves));
            b.when(!self.stopped.get(), |b| b.record(RESUMES, &self.round));
        })
    }

    fn note_posts(&self, program: &mut Program) {
        let child = &self.numbers.latest;
        let mut posters = BTreeMap::new();
        for id in program.posted() {
            let poster = poster(&program[id], |b, args| {
                b.increment(child);
                b.assign(&self.last_task, child);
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

    fn enter(&self, b: &mut Builder, round: u32) {
        b.assign(&self.round, self.nth(round));
        self.input.restore(b, &self.nth(round));
    }

    fn is_in_newest(&self) -> Expr {
        self.round.get().equals(&self.newest)
    }

    fn nth(&self, round: u32) -> Expr {
        Expr::constant(round, self.round.ty())
    }
}
