//! IR to IR: the analyses, passes and schemes that make a concurrent program sequential.
//!
//! [`prepare`] and [`bound`] give the program that the interpreter runs. [`sequentialize`] lowers that to
//! `post`, `yield`, `assume` and `assert`, and hands it to a [`Scheme`]. This crate knows no source language
//! or verifier, and does no I/O.

mod analysis;
mod legend;
mod lower;
mod prepare;
mod schemes;

use seqc_ir::{Diagnostic, Program, Stage};

pub use analysis::census::Census;
pub use legend::{Decoded, Legend, Misread};
pub use lower::goal::Goal;
pub use prepare::lint::lint;
pub use prepare::unwinding::{MAX_CONSTANT_TRIPS, Unwinding, bound, open_places};
pub use prepare::{Preemption, prepare};
pub use schemes::{BoundKind, SCHEMES, Scheme, UNCOMPRESSED_INTERFACE};

/// A sequential program, and the way back from it.
#[derive(Debug)]
pub struct Translation {
    /// It can fail exactly when the concurrent program can reach the goal within the bounds.
    pub program: Program,
    /// What its records mean.
    pub legend: Legend,
}

/// Translates a program that [`prepare`] and [`bound`] have been applied to.
///
/// `int_bits` is the bound that the verifier will put on integers, if any. The error is a program outside
/// the scheme's class, or too large to unroll.
pub fn sequentialize(
    mut program: Program,
    scheme: &Scheme,
    limit: u32,
    int_bits: Option<u8>,
    goal: &Goal,
) -> Result<Translation, Diagnostic> {
    (scheme.admit)(&program)?;
    let tasks = Census::task_numbers(&program);
    let mut recorder = lower::choices::record_choices(&mut program);
    lower::waits::lower_waits(&mut program, &tasks, goal, &mut recorder);
    lower::task_numbers::number_tasks(&mut program, &tasks);
    if scheme.unrolls {
        program = lower::unroll::unroll(&program, &tasks, int_bits)?;
    } else {
        lower::counters::count_bounds(&mut program);
    }
    let mut legend = recorder.finish();
    lower::goal::aim_at(&mut program, goal, &mut legend);
    check(&program, Stage::Prepared);

    let program = (scheme.translate)(program, limit, &tasks);
    check(&program, Stage::Sequential);
    Ok(Translation { program, legend })
}

fn check(program: &Program, stage: Stage) {
    if cfg!(debug_assertions)
        && let Err(invalid) = seqc_ir::validate(program, stage)
    {
        panic!("{invalid}");
    }
}
