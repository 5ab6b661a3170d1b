//! IR to IR: the analyses, passes and schemes that make a concurrent program sequential.
//!
//! [`prepare`] and [`bound`] give the program that the interpreter runs. [`sequentialize`] lowers that to
//! `post`, `yield`, `assume` and `assert`, and hands it to a [`Scheme`]. This crate knows no source language
//! or verifier, and does no I/O.

mod analysis;
mod legend;
mod lower;
pub mod modular;
mod optimize;
mod prepare;
mod schemes;

use std::mem;
use std::time::{Duration, Instant};

use seqc_ir::{Claim, Diagnostic, Program, Property, Stage, Stmt, StmtKind, Type};

use self::lower::Staying;
use self::schemes::Translate;

pub use analysis::census::Census;
pub use legend::{Decoded, Legend, Misread};
pub use lower::goal::Goal;
pub use optimize::{Pass, Passes};
pub use prepare::lint::lint;
pub use prepare::unwinding::{MAX_CONSTANT_TRIPS, Unwinding, bound, possible_cuts};
pub use prepare::{Preemption, prepare};
pub use schemes::{BoundKind, Part, SCHEMES, Scheme, UNCOMPRESSED_INTERFACE};

/// A sequential program, and the way back from it.
#[derive(Debug)]
pub struct Translation {
    /// It can fail exactly when the concurrent program can reach the goal within the bounds.
    pub program: Program,
    /// What its records mean.
    pub legend: Legend,
    /// A bound on schedules within which the goal is reached if it ever is, where the passes have found one.
    pub enough: Option<u32>,
    /// What it took to make.
    pub work: Work,
}

/// The time that each phase of a translation took, and what it left.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// Lowering, with unrolling if the scheme needs it.
    pub lowering: Duration,
    /// Optimisation.
    pub passes: Duration,
    /// The scheme itself.
    pub scheme: Duration,
    /// The switch points in the text that the scheme takes, before and after optimisation.
    pub switch_points: [usize; 2],
    /// The statements of the sequential program.
    pub statements: usize,
}

/// The choices that leave the bounds as they are.
#[derive(Clone, Copy)]
pub struct Tuning<'a> {
    /// The optimisations to run, where they suit the scheme.
    pub passes: Passes,
    /// The only schedules to cover. The scheme must be one that [unrolls](Scheme::unrolls).
    pub part: Option<Part>,
    /// Polled between passes. Once it is true, the rest are left out.
    pub hurry: &'a (dyn Fn() -> bool + Sync),
}

impl Default for Tuning<'_> {
    fn default() -> Self {
        Tuning { passes: Passes::default(), part: None, hurry: &|| false }
    }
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
    tuning: Tuning,
) -> Result<Translation, Diagnostic> {
    (scheme.admit)(&program)?;
    let limit = program.allowance(limit);
    let mut started = Instant::now();
    let mut lap = || mem::replace(&mut started, Instant::now()).elapsed();
    let staying = if scheme.unrolls() { Staying::Apart } else { Staying::Flagged };
    let (tasks, mut legend) = lower_tasks(&mut program, goal, staying);
    if scheme.unrolls() {
        program = lower::unroll::unroll(&program, &tasks, int_bits)?;
    } else {
        lower::counters::count_bounds(&mut program);
    }
    lower::goal::aim_at(&mut program, goal, &mut legend);
    let (lowering, before) = (lap(), switch_points(&program));

    let passes =
        if scheme.merges_segments { tuning.passes } else { tuning.passes.without(Pass::Switches) };
    let enough = scheme
        .unrolls()
        .then(|| optimize::unrolled(&mut program, limit, int_bits, Tuning { passes, ..tuning }));
    if !scheme.unrolls() {
        optimize::with_loops(&mut program, passes);
    }
    check(&program, Stage::Prepared);
    let (passes, switch_points) = (lap(), [before, switch_points(&program)]);

    let program = match scheme.translate {
        Translate::WithLoops(translate) => translate(program, limit, &tasks),
        Translate::Unrolled(translate) => translate(program, limit, &tasks, tuning),
    };
    check(&program, Stage::Sequential);
    let work = Work { lowering, passes, scheme: lap(), switch_points, statements: program.size() };
    Ok(Translation { program, legend, enough, work })
}

/// Whether the passes leave nothing of a prepared program that could break one of `properties`, under any bound.
pub fn cannot_fail(program: &Program, properties: &[Property], passes: Passes) -> bool {
    let is_unmodelled = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assert(_, Claim::Uncut(_)));
    // Only explicit search and bounds that cover everything tell that no buffer fills, or that all loops end.
    if program.any(is_unmodelled) || program.store_buffers.is_some() || program.seeks_lassos {
        return false;
    }
    let (mut program, goal) = (program.clone(), Goal::Bugs(properties));
    let (_, mut legend) = lower_tasks(&mut program, &goal, Staying::Flagged);
    lower::goal::aim_at(&mut program, &goal, &mut legend);
    optimize::with_loops(&mut program, passes);
    !program.any(|stmt| matches!(stmt.kind, StmtKind::Assert(..)))
}

/// Leaves `post`, `yield` and accesses as the only concurrent statements. Returns the type of task numbers.
fn lower_tasks(program: &mut Program, goal: &Goal, staying: Staying) -> (Type, Legend) {
    let tasks = Census::task_numbers(program);
    let mut recorder = lower::choices::record_choices(program);
    lower::waits::lower_waits(program, &tasks, goal, staying, &mut recorder);
    lower::task_numbers::number_tasks(program, &tasks);
    (tasks, recorder.finish())
}

fn switch_points(program: &Program) -> usize {
    let mut count = 0;
    program.walk(&mut |stmt| {
        count += usize::from(matches!(stmt.kind, StmtKind::Yield | StmtKind::Access(_)))
    });
    // Accesses in an atomic section are marked too.
    program.walk(&mut |stmt| {
        if let StmtKind::Atomic(mark) = &stmt.kind {
            count -= mark.len()
        }
    });
    count
}

fn check(program: &Program, stage: Stage) {
    if cfg!(debug_assertions)
        && let Err(invalid) = seqc_ir::validate(program, stage)
    {
        panic!("{invalid}");
    }
}
