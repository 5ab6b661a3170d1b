//! The passes between a prepared program and a scheme, in the order in which they run.

pub mod choices;

pub mod waits;

mod buffers;
mod deadlock;
mod lasso;

pub mod task_numbers;

pub mod counters;
pub mod unroll;

pub mod goal;

pub mod race;

use seqc_ir::{Builder, Expr, Var};

/// The assumption always holds in a real state. It keeps the index in range in one that a scheme guessed.
fn count_up(b: &mut Builder, counter: &Var) {
    let most = counter.ty().range().map_or(0, |range| *range.end());
    b.assume(counter.get().below(Expr::constant(most, counter.ty())));
    b.increment(counter);
}

fn count_down(b: &mut Builder, counter: &Var) {
    b.assume(Expr::zero(counter.ty()).below(counter));
    b.assign(counter, counter.get().predecessor());
}

/// How a task declares that it will never leave a switch point.
#[derive(Clone, Copy)]
pub enum Staying {
    /// It goes to a switch point of its own, which the passes on an unrolled program turn into its end.
    Apart,
    /// It remembers so, which takes no other switch point.
    Flagged,
}

impl Staying {
    /// A switch point. If the local `stays` holds, the task first does what `declare` builds, and never resumes.
    fn switch_point(self, b: &mut Builder, stays: &Var, declare: impl FnOnce(&mut Builder)) {
        b.when(stays, |b| {
            declare(b);
            if let Staying::Apart = self {
                b.switch_point();
                b.assume(false);
            }
        });
        b.switch_point();
        if let Staying::Flagged = self {
            b.assume(!stays.get());
        }
    }
}
