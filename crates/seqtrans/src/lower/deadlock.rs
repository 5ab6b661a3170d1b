//! Turns a deadlock into a failed assertion, at no cost in rounds or delays.
//!
//! The program guesses the deadlocked state at its start. A task that comes to a wait may declare itself
//! stuck if the wait cannot end in that state, and then never runs again. It is a deadlock when the real
//! state equals the guess, and either no task is left to run, or the stuck tasks fill a guessed cycle.

use indexmap::IndexMap;
use seqc_ir::{Builder, CellRead, Claim, Expr, Proc, ProcId, Program, Type, Var, VarSet};

use super::choices::Recorder;
use super::waits::{Wait, extend_setup, self_task};
use super::{Staying, count_down, count_up};
use crate::analysis::mentions;

pub struct Detector {
    /// For each variable that a wait reads, its value in the deadlock.
    guesses: IndexMap<Var, Var>,
    /// How many tasks are neither finished nor stuck.
    runnable: Var,
    stick: ProcId,
    check: ProcId,
    /// Whether a task can close a cycle that it is no part of, by changing whom another waits for.
    check_at_yields: bool,
}

/// `members[i]` waits for `members[i + 1]`, for each `i` below `length`, and the last is the first.
struct Cycle {
    members: Var,
    length: Var,
    filled: Var,
}

impl Detector {
    pub fn install(
        program: &mut Program,
        waits: &[Wait],
        mutable: &VarSet,
        tasks: &Type,
    ) -> Detector {
        let mut guesses = IndexMap::new();
        for wait in waits {
            wait.ready.visit_vars(&mut |var| {
                if mutable.contains(var) && !guesses.contains_key(var) {
                    let guess =
                        program.add_global(format!("final_{}", var.name()), var.ty().clone());
                    guesses.insert(var.clone(), guess);
                }
            });
        }
        let on_tasks: Vec<&Wait> =
            waits.iter().filter(|w| w.blocker.as_const().is_none()).collect();
        let cycle = (!on_tasks.is_empty()).then(|| Cycle::declare(program, tasks));
        let runnable = program.add_global("runnable", tasks.clone());
        let any_stuck = program.add_global("any_stuck", Type::Bool);
        extend_setup(program, |b| {
            guesses.values().for_each(|guess| b.havoc(guess));
            b.assign(&runnable, Expr::constant(1, tasks));
            b.clear(&any_stuck);
            cycle.iter().for_each(|cycle| cycle.guess(b));
        });

        let check = program.add_proc(Proc::generated("check_deadlock", vec![], |b| {
            let all_stuck = any_stuck.get().and(runnable.get().equals(Expr::zero(tasks)));
            let closed = cycle.as_ref().map_or(false.into(), |cycle| cycle.is_closed(b));
            b.when(all_stuck.or(closed), |b| {
                guesses.iter().for_each(|(var, guess)| b.assume(var.get().equals(guess)));
                b.assert(false, Claim::NoDeadlock);
            });
        }));
        let blocker = Var::local("blocker", Type::Task);
        let stick = program.add_proc(Proc::generated("stick", vec![blocker.clone()], |b| {
            b.assign(&any_stuck, true);
            count_down(b, &runnable);
            cycle.iter().for_each(|cycle| cycle.may_join(b, &blocker));
            b.call(check, vec![]);
        }));

        let check_at_yields =
            on_tasks.iter().flat_map(|wait| wait.stmt.exprs()).any(|expr| mentions(expr, mutable));
        Detector { guesses, runnable, stick, check, check_at_yields }
    }

    /// The switch point of a wait. Only a task that `is_idle` can be stuck: one that has no store on its way.
    pub fn at_wait(
        &self,
        b: &mut Builder,
        wait: &Wait,
        is_idle: Expr,
        staying: Staying,
        recorder: &mut Recorder,
    ) {
        self.at_yield(b);
        let stuck = b.choose("stuck", Type::Bool);
        staying.switch_point(b, &stuck, |b| {
            let reads = recorder.reads(wait.stmt).into_iter().map(|read| CellRead {
                happens: self.in_deadlock(&read.happens),
                cell: self.in_deadlock(&read.cell),
            });
            recorder.record_reads(b, reads.collect());
            b.assume(is_idle.and(!self.in_deadlock(&wait.ready)));
            b.call(self.stick, vec![self.in_deadlock(&wait.blocker)]);
        });
    }

    pub fn at_yield(&self, b: &mut Builder) {
        if self.check_at_yields {
            b.call(self.check, vec![]);
        }
    }

    pub fn at_post(&self, b: &mut Builder) {
        count_up(b, &self.runnable);
    }

    pub fn at_task_end(&self, b: &mut Builder) {
        count_down(b, &self.runnable);
        b.call(self.check, vec![]);
    }

    fn in_deadlock(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |part| self.guesses.get(part.as_var()?).map(Var::get))
    }
}

impl Cycle {
    fn declare(program: &mut Program, tasks: &Type) -> Cycle {
        Cycle {
            members: program.add_global("cycle", Type::map(tasks.clone(), Type::Task)),
            length: program.add_global("cycle_length", tasks.clone()),
            filled: program.add_global("cycle_filled", tasks.clone()),
        }
    }

    fn member(&self, position: impl Into<Expr>) -> Expr {
        self.members.get().at(position)
    }

    fn guess(&self, b: &mut Builder) {
        let first = Expr::zero(self.length.ty());
        b.havoc(&self.members);
        b.havoc(&self.length);
        b.assume(
            first.below(&self.length).and(self.member(&self.length).equals(self.member(&first))),
        );
        b.clear(&self.filled);
    }

    /// A task is stuck only once and a position has one member, so `length` of these fill the cycle.
    fn may_join(&self, b: &mut Builder, blocker: &Var) {
        let position = b.choose("position", self.length.ty().clone());
        b.when(position.get().below(&self.length), |b| {
            b.assume(self.member(&position).equals(self_task()));
            b.assume(self.member(position.get().successor()).equals(blocker));
            b.assume(self.filled.get().below(&self.length));
            b.increment(&self.filled);
        });
    }

    /// The choice lets an execution go on to a later state, in case that is the guessed one.
    fn is_closed(&self, b: &mut Builder) -> Expr {
        b.choose("now", Type::Bool).get().and(self.filled.get().equals(&self.length))
    }
}
