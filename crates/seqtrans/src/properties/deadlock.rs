//! Turns a deadlock into a failed assertion, at no cost in rounds or delays.
//!
//! The program guesses the deadlocked state at its start. A task that comes to a wait may declare itself
//! stuck if the wait cannot end in that state, and then never runs again. It is a deadlock when the real
//! state equals the guess, and either no task is left to run, or the stuck tasks fill a guessed cycle.

use seqc_ir::{Builder, Claim, Expr, Proc, ProcId, Program, Property, Stmt, Type, Var};

use super::PropertyPass;
use crate::analysis::mentions;
use crate::edit::extend_setup;
use crate::lower::choices::Recorder;
use crate::lower::extension::{Extension, GuessedState, Installed, Parking, count_down, count_up};
use crate::lower::waits::{Lowering, Wait, self_task};

pub const PASS: PropertyPass = PropertyPass {
    is_default: true,
    may_break: Stmt::is_wait,
    extension: install,
    ..PropertyPass::new(Property::Deadlock, "deadlock")
};

struct Detector {
    /// The variables that waits read, as they are in the deadlock.
    deadlock: GuessedState,
    parking: Parking,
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

fn install(program: &mut Program, lowering: &mut Lowering) -> Installed {
    let (waits, tasks) = (lowering.waits(program), lowering.tasks);
    waits.first()?;
    let (mut mutable, mut deadlock) = (program.mutable_globals(), GuessedState::default());
    mutable.extend(lowering.finished.clone());
    for operand in waits.iter().flat_map(|wait| [&wait.ready, &wait.blocker]) {
        operand.visit_vars(&mut |var| {
            mutable.get(var).inspect(|var| deadlock.add(program, "final", var));
        });
    }
    let on_tasks: Vec<&Wait> = waits.iter().filter(|w| w.blocker.as_const().is_none()).collect();
    let cycle = (!on_tasks.is_empty()).then(|| Cycle::declare(program, tasks));
    let runnable = program.add_global("runnable", tasks.clone());
    let any_stuck = program.add_global("any_stuck", Type::Bool);
    extend_setup(program, |b| {
        deadlock.guess(b);
        b.assign(&runnable, Expr::constant(1, tasks));
        b.clear(&any_stuck);
        cycle.iter().for_each(|cycle| cycle.guess(b));
    });

    let check = program.define("check_deadlock", |b| {
        let all_stuck = any_stuck.get().and(runnable.get().equals(Expr::zero(tasks)));
        let closed = cycle.as_ref().map_or(false.into(), |cycle| cycle.is_closed(b));
        b.when(all_stuck.or(closed), |b| {
            deadlock.assume_current(b);
            b.assert(false, Claim::NoDeadlock);
        });
    });
    let blocker = Var::local("blocker", Type::Task);
    let stick = program.add_proc(Proc::generated("stick", vec![blocker.clone()], |b| {
        b.assign(&any_stuck, true);
        count_down(b, &runnable);
        cycle.iter().for_each(|cycle| cycle.may_join(b, &blocker));
        b.call(check, vec![]);
    }));

    let check_at_yields =
        on_tasks.iter().flat_map(|wait| wait.stmt.exprs()).any(|expr| mentions(expr, &mutable));
    let parking = lowering.parking;
    Some(Box::new(Detector { deadlock, parking, runnable, stick, check, check_at_yields }))
}

impl Extension for Detector {
    fn wait(&self, b: &mut Builder, wait: &Wait, is_idle: &Expr, records: &mut Recorder) -> bool {
        let stuck = b.choose("stuck", Type::Bool);
        self.parking.switch_point(b, &stuck, |b| {
            let is_blocked = self.deadlock.blocks(b, wait, records);
            b.assume(is_idle.and(is_blocked));
            b.call(self.stick, vec![self.deadlock.value(&wait.blocker)]);
        });
        true
    }

    fn at_segment_end(&self, b: &mut Builder) {
        b.when(self.check_at_yields, |b| b.call(self.check, vec![]));
    }

    fn after_post(&self, b: &mut Builder) {
        count_up(b, &self.runnable);
    }

    fn at_task_end(&self, b: &mut Builder) {
        count_down(b, &self.runnable);
        b.call(self.check, vec![]);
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
        let is_cycle = self.member(&self.length).equals(self.member(&first));
        b.assume(first.below(&self.length).and(is_cycle));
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
