//! What `eager` and `delay` share: one copy of the shared state for each round, and `post` as a call.
//!
//! A task runs through all its rounds at once, on `x[round]`. Its children come after it in each round, but
//! are called in the middle of it. So it guesses the state that it will leave in each round, and its first
//! child starts from that; `next_x` holds the state from which the next task in task order starts. At the end,
//! each round must have started where the one before it ended. This treatment of posts is that of Emmi, Qadeer
//! and Rakamarić (POPL 2011).

use std::collections::BTreeMap;

use seqc_ir::{
    Builder, CallGraph, Claim, Edges, Expr, Proc, ProcId, Program, Scope, StmtKind, Type, Var,
    VarSet,
};

use super::tasks::{
    TaskNumbers, make_task_variables_global, poster, shared_variables,
    stop_at_switches_and_failures,
};
use crate::legend::{FAILS, RESUMES};

/// The state that a scheduler works on.
pub struct Rounds {
    count: u32,
    /// The round that the running task is in.
    pub round: Var,
    /// The running task will not run again, and is returning from all its calls.
    pub stopped: Var,
    /// An assertion has failed. It counts once the guesses are confirmed.
    pub failed: Var,
}

/// How tasks move through the rounds.
pub struct Scheduler {
    /// Runs at each switch point, and sets `round` and `stopped`.
    pub switch: Proc,
    /// The first values of the scheduler's own globals.
    pub initial: Vec<(Var, Expr)>,
    /// Whether `failed` is shared state, so that a task can tell if the failure came before its turn.
    pub sees_failure: bool,
}

/// The variables that stand for one shared variable.
struct Copies {
    current: Var,
    next: Var,
}

/// The variables that a task has to do with.
struct Footprint {
    used: VarSet,
    written: VarSet,
    used_by_descendants: VarSet,
    /// The globals that stand for its variables of [`Scope::Task`].
    own: VarSet,
}

struct Encoding {
    state: Rounds,
    switch: ProcId,
    copies: BTreeMap<Var, Copies>,
    numbers: TaskNumbers,
}

impl Rounds {
    pub fn declare(program: &mut Program, count: u32) -> Rounds {
        Rounds {
            count,
            round: program.add_global("round", Type::Index(count)),
            stopped: program.add_global("stopped", Type::Bool),
            failed: program.add_global("failed", Type::Bool),
        }
    }

    pub fn translate(
        self,
        mut program: Program,
        mut scheduler: Scheduler,
        tasks: &Type,
    ) -> Program {
        let mut shared = shared_variables(&program);
        let per_task = make_task_variables_global(&mut program);
        shared.extend(scheduler.sees_failure.then(|| self.failed.clone()));
        scheduler.switch.rebuild(|b, body| {
            b.keep_all(body);
            b.when(!self.stopped.get(), |b| b.record(RESUMES, &self.round));
        });
        let switch = program.add_proc(scheduler.switch);
        let fail = program.add_proc(Proc::generated("fail", vec![], |b| {
            b.assign(&self.failed, true);
            b.assign(&self.stopped, true);
            b.record(FAILS, true);
        }));
        stop_at_switches_and_failures(&mut program, &self.stopped, switch, fail);
        let mut footprints = footprints(&program, switch, &shared, &per_task);

        let encoding = Encoding {
            copies: self.copy(&mut program, &shared),
            numbers: TaskNumbers::install(&mut program, tasks),
            state: self,
            switch,
        };
        encoding.index_by_round(&mut program);
        let first_task = footprints.remove(&program.main).expect("main has a footprint");
        encoding.call_posted_tasks(&mut program, &footprints);
        let main = encoding.main(program.main, &first_task, &scheduler.initial);
        program.main = program.add_proc(main);
        program.setup = None;
        program
    }

    fn copy(&self, program: &mut Program, shared: &VarSet) -> BTreeMap<Var, Copies> {
        program.globals.retain(|var| !shared.contains(var));
        let mut declare = |var: &Var| {
            let ty = Type::map(self.round.ty().clone(), var.ty().clone());
            let current = var.like(ty.clone(), Scope::Global);
            program.globals.push(current.clone());
            Copies { current, next: program.add_global(format!("next_{}", var.name()), ty) }
        };
        shared.iter().map(|var| (var.clone(), declare(var))).collect()
    }
}

/// The footprint of the task that runs `main`, and of those that run each posted procedure.
fn footprints(
    program: &Program,
    switch: ProcId,
    shared: &VarSet,
    per_task: &VarSet,
) -> BTreeMap<ProcId, Footprint> {
    let only_shared = |vars: VarSet| vars.into_iter().filter(|var| shared.contains(var)).collect();
    // Every task starts with a switch.
    let used_by_all: VarSet = only_shared(program[switch].globals_used());
    let used_by = |id: ProcId| &only_shared(program[id].globals_used()) | &used_by_all;

    let calls = CallGraph::new(program, Edges::Calls);
    let mut used = calls.union(used_by);
    let mut written = calls.union(|id| only_shared(program[id].globals_written()));
    let mut own = calls.union(|id| &program[id].globals_used() & per_task);
    let used_by_subtree = CallGraph::new(program, Edges::CallsAndPosts).union(used_by);
    let mut used_by_descendants = calls.union(|id| {
        program[id].posted().iter().flat_map(|child| &used_by_subtree[child.0]).cloned().collect()
    });

    let roots = program.posted().into_iter().chain([program.main]);
    roots
        .map(|id| {
            let take = |sets: &mut Vec<VarSet>| std::mem::take(&mut sets[id.0]);
            let (used, written, own) = (take(&mut used), take(&mut written), take(&mut own));
            (
                id,
                Footprint {
                    used,
                    written,
                    own,
                    used_by_descendants: take(&mut used_by_descendants),
                },
            )
        })
        .collect()
}

impl Encoding {
    /// Makes every access to shared state one to the current round's copy.
    fn index_by_round(&self, program: &mut Program) {
        let round = self.state.round.get();
        program.rewrite(|b, mut stmt| {
            stmt.map_exprs(|expr| self.in_current_round(expr));
            match (stmt.written().first().and_then(|var| self.copies.get(var)), &mut stmt.kind) {
                (Some(copies), StmtKind::Assign(place, _)) => {
                    place.var = copies.current.clone();
                    place.keys.insert(0, round.clone());
                    b.keep(stmt);
                }
                (Some(copies), StmtKind::Havoc(var, range)) => {
                    let value = b.local("arbitrary", var.ty().clone());
                    b.push(StmtKind::Havoc(value.clone(), *range));
                    b.assign(copies.current.at(&round), &value);
                }
                _ => b.keep(stmt),
            }
        });
    }

    fn in_current_round(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |part| {
            Some(self.copies.get(part.as_var()?)?.current.get().at(&self.state.round))
        })
    }

    fn call_posted_tasks(&self, program: &mut Program, footprints: &BTreeMap<ProcId, Footprint>) {
        let mut posters = BTreeMap::new();
        for (&id, footprint) in footprints {
            let poster = self.poster(&program[id], id, footprint);
            posters.insert(id, program.add_proc(poster));
        }
        self.numbers.call_posters(program, &posters);
    }

    fn poster(&self, proc: &Proc, id: ProcId, footprint: &Footprint) -> Proc {
        let Rounds { round, stopped, .. } = &self.state;
        let copies = footprint.used.iter().map(|var| &self.copies[var].current);
        let kept = std::iter::once(round).chain(copies).chain(&footprint.own);
        poster(proc, |b, args| {
            self.numbers.as_child(b, kept, |b| {
                self.take_turns(b, footprint, |b| {
                    b.call(self.switch, vec![]);
                    b.when(!stopped.get(), |b| b.call(id, args));
                });
                b.clear(stopped);
            });
        })
    }

    /// Runs a task and its descendants from the states in `next`, and leaves their final states there.
    fn take_turns(&self, b: &mut Builder, footprint: &Footprint, run: impl FnOnce(&mut Builder)) {
        footprint.own.iter().for_each(|var| b.clear(var));
        for var in &footprint.used {
            b.assign(&self.copies[var].current, &self.copies[var].next);
        }
        // A guess is needed only for what the task writes and a descendant then uses.
        let mut guesses = BTreeMap::new();
        for var in footprint.written.intersection(&footprint.used_by_descendants) {
            let next = &self.copies[var].next;
            let guess = b.choose(format!("guess_{}", var.name()), next.ty().clone());
            b.assign(next, &guess);
            guesses.insert(var, guess);
        }
        run(b);
        for var in &footprint.written {
            let Copies { current, next } = &self.copies[var];
            match guesses.get(var) {
                Some(guess) => b.assume(current.get().equals(guess)),
                None => b.assign(next, current),
            }
        }
    }

    fn main(&self, first_task: ProcId, footprint: &Footprint, initial: &[(Var, Expr)]) -> Proc {
        let Rounds { count, round, stopped, failed } = &self.state;
        let nth = |round_number: u32| Expr::constant(round_number, round.ty());
        Proc::generated("main", vec![], |b| {
            initial.iter().for_each(|(var, value)| b.assign(var, value));
            b.clear(round);
            b.clear(stopped);
            self.numbers.start_first_task(b);
            let mut starts = Vec::new();
            for (var, Copies { next, .. }) in &self.copies {
                let start = b.choose(format!("start_{}", var.name()), next.ty().clone());
                b.assign(next, &start);
                starts.push((start, next));
            }
            let failures = self.copies.get(failed).map(|copies| &copies.next);
            b.assign(failures.map_or(failed.into(), |next| next.at(nth(0))), false);

            b.record(RESUMES, round);
            self.take_turns(b, footprint, |b| b.call(first_task, vec![]));

            for (start, end) in starts {
                for later in 1..*count {
                    b.assume(start.get().at(nth(later)).equals(end.get().at(nth(later - 1))));
                }
            }
            let failed = failures.map_or(failed.get(), |next| next.get().at(nth(count - 1)));
            b.assert(!failed, Claim::Assertion);
        })
    }
}
