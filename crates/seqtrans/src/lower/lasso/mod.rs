//! Turns a fair, endless execution into a failed assertion (after Atig, Bouajjani, Emmi and Lal, CAV 2012).
//!
//! The program guesses the state in which the lasso begins and ends. Each task is settled in one of three ways: it
//! ends in the stem; it blocks in the stem, and every segment of the lasso leaves it blocked; or it runs in the
//! lasso, from its guessed place back to that place. It is a failure when all are settled in the guessed state.

mod anchors;
mod blocked;

use std::collections::BTreeMap;

use seqc_ir::{Builder, CellRead, Claim, Expr, Origin, Proc, ProcId, Program, Scope, Type, Var};

use self::anchors::Anchors;
use self::blocked::Blocked;
use super::choices::Recorder;
use super::waits::{Wait, extend_setup};
use super::{Staying, count_down, count_up};

pub struct Lasso {
    /// For each shared variable, its value where the lasso begins and ends.
    guesses: BTreeMap<Var, Var>,
    /// The variables that each task has of its own.
    own: Vec<Var>,
    has_begun: Var,
    /// Whether the task has run in the lasso.
    has_entered: Var,
    unsettled: Var,
    blocked: Blocked,
}

impl Lasso {
    /// `finished` is the map that joins read.
    pub fn install(
        program: &mut Program,
        waits: &[Wait],
        finished: Option<&Var>,
        tasks: &Type,
    ) -> Lasso {
        let own =
            program.globals.iter().filter(|var| var.scope() == Scope::Task).cloned().collect();
        let changing = program.mutable_globals();
        let guess = |var: &Var| {
            (var.clone(), program.add_global(format!("lasso_{}", var.name()), var.ty().clone()))
        };
        let guesses: BTreeMap<Var, Var> = changing.iter().chain(finished).map(guess).collect();
        let has_entered = Var::new("has_entered", Type::Bool, Scope::Task, Origin::Generated);
        program.globals.push(has_entered.clone());
        let lasso = Lasso {
            has_begun: program.add_global("in_lasso", Type::Bool),
            unsettled: program.add_global("unsettled", tasks.clone()),
            blocked: Blocked::install(program, waits, &changing, tasks),
            guesses,
            own,
            has_entered,
        };
        extend_setup(program, |b| {
            lasso.guesses.values().for_each(|guess| b.havoc(guess));
            b.clear(&lasso.has_begun);
            b.assign(&lasso.unsettled, Expr::constant(1, tasks));
        });
        lasso
    }

    pub fn at_post(&self, b: &mut Builder) {
        count_up(b, &self.unsettled);
    }

    /// No state repeats across the start or the end of a task.
    pub fn in_stem(&self, b: &mut Builder) {
        b.assume(!self.has_begun.get());
    }

    pub fn at_task_end(&self, b: &mut Builder) {
        self.in_stem(b);
        count_down(b, &self.unsettled);
    }

    /// The switch point of a wait.
    pub fn at_wait(&self, b: &mut Builder, wait: &Wait, staying: Staying, recorder: &mut Recorder) {
        let guessed = |expr: &Expr| {
            expr.substitute(&mut |part| self.guesses.get(part.as_var()?).map(Var::get))
        };
        let blocks = b.choose("blocks", Type::Bool);
        staying.switch_point(b, &blocks, |b| {
            self.at_task_end(b);
            let reads = recorder.reads(wait.stmt).into_iter();
            let reads =
                reads.map(|it| CellRead { happens: guessed(&it.happens), cell: guessed(&it.cell) });
            recorder.record_reads(b, reads.collect());
            b.assume(!guessed(&wait.ready));
            self.blocked.enter(b, wait);
        });
    }

    /// Lets the lasso begin and end at each `yield` of a program whose waits are lowered.
    pub fn close_at_yields(&self, program: &mut Program, staying: Staying) {
        let (anchors, check_blocked) =
            (Anchors::install(program, &self.own), self.blocked.checker());
        let check_blocked: ProcId = program.add_proc(check_blocked);
        let in_guessed_state = program.add_proc(Proc::generated("in_guessed_state", vec![], |b| {
            self.guesses.iter().for_each(|(var, guess)| b.assume(var.get().equals(guess)));
        }));

        anchors.rewrite_yields(program, |b, is_at_anchor| {
            b.when(&self.has_begun, |b| b.call(check_blocked, vec![]));
            let closes = b.choose("closes", Type::Bool);
            staying.switch_point(b, &closes, |b| {
                b.assume(self.has_entered.get().and(&is_at_anchor));
                count_down(b, &self.unsettled);
                b.when(self.unsettled.get().equals(Expr::zero(self.unsettled.ty())), |b| {
                    b.call(in_guessed_state, vec![]);
                    b.assert(false, Claim::Terminates);
                });
            });

            let begins = b.choose("begins", Type::Bool);
            b.when((!self.has_begun.get()).and(&begins), |b| {
                b.call(in_guessed_state, vec![]);
                b.assign(&self.has_begun, true);
            });
            b.when(self.has_begun.get().and(!self.has_entered.get()), |b| {
                b.assume(&is_at_anchor);
                b.assign(&self.has_entered, true);
            });
        });
    }
}
