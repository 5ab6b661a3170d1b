//! IR to IR: the analyses, passes and schemes that make a concurrent program sequential.
//!
//! [`prepare`] and [`bound`] give the program that the interpreter runs. [`sequentialize`] lowers that to
//! `post`, `yield`, `assume` and `assert`, optimises it, and hands it to a [`Scheme`]. This crate knows no source
//! language or verifier, and does no I/O.

mod analysis;
mod edit;
mod legend;
mod lower;
mod memory;
pub mod modular;
mod optimize;
mod passes;
mod prepare;
mod properties;
mod schemes;

use std::mem;
use std::time::{Duration, Instant};

use seqc_ir::{Diagnostic, LoopBound, Prepared, Program, Sequential, Stmt, StmtKind};

pub use analysis::census::Census;
pub use legend::{Decoded, ForeignTrace, Legend};
pub use lower::goal::Goal;
pub use memory::OrderUsage;
pub use optimize::essence;
pub use passes::{AfterPass, Passes, pass_names};
pub use prepare::excuse::{Check, Excuse, Path, excuse};
pub use prepare::lint::lint;
pub use prepare::prepare;
pub use prepare::unwinding::{MAX_CONSTANT_TRIPS, Unwinding, bound, count_trips, possible_cuts};
pub use properties::{
    PROPERTIES, PropertyPass, bound_factor, can_fail, description_of, has_unchecked_errors,
};
pub use schemes::{
    Bound, DEPTH_FIRST, OVERAPPROXIMATIONS, Part, SCHEMES, Scheme, UNCOMPRESSED_INTERFACE,
};
pub use seqc_ir::Preemption;

/// How to translate.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The scheme.
    pub scheme: &'static Scheme,
    /// The value of the scheme's [`Bound`].
    pub bound: u32,
    /// The bound that the verifier will put on integers, if any.
    pub int_bits: Option<u8>,
    /// The optimisations to run, where they suit the scheme.
    pub passes: Passes,
    /// The only schedules to cover. The scheme must be one that [takes parts](Scheme::takes_parts).
    pub part: Option<Part>,
    /// The locals, as `PROC.VAR`, that a scheme which overapproximates treats as shared state.
    pub exposed: &'a [String],
    /// Sees the program after each pass.
    pub after: AfterPass<'a>,
}

impl Settings<'_> {
    /// The bound with which a scheme that overapproximates covers every schedule.
    pub const NO_BOUND: u32 = u32::MAX;

    /// For all schedules within the bound, with every optimisation and unbounded integers.
    pub fn new(scheme: &'static Scheme, bound: u32) -> Self {
        let (passes, after) = (Passes::default(), &|_, _: &Program| {});
        Settings { scheme, bound, int_bits: None, passes, part: None, exposed: &[], after }
    }
}

/// A sequential program, and the way back from it.
#[derive(Debug)]
pub struct Translation {
    /// It can fail exactly when the concurrent program can reach the goal within the bounds.
    pub program: Sequential,
    /// What its records mean.
    pub legend: Legend,
    /// A bound on schedules within which the goal is reached if it ever is, where the passes have found one.
    pub sufficient_bound: Option<u32>,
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

/// Translates a program that [`bound`] has been applied to.
///
/// Where that left loops and recursion open, so are they in the result, which is then only for a verifier that finds
/// invariants. The error is a program outside the scheme's class, or too large to unroll.
pub fn sequentialize(
    mut program: Prepared,
    goal: &Goal,
    mut settings: Settings,
) -> Result<Translation, Diagnostic> {
    (settings.scheme.admit)(&program)?;
    let is_open = program.max_active.is_none() || settings.bound == Settings::NO_BOUND;
    settings.bound = settings.bound.saturating_mul(bound_factor(&program.spec));
    let mut started = Instant::now();
    let mut lap = || mem::replace(&mut started, Instant::now()).elapsed();

    (settings.scheme.before_lowering)(&mut program);
    let (mut lowered, legend) = lower::lower(program, goal, settings)?;
    schemes::compositional::expose(&mut lowered, settings.exposed)?;
    let (lowering, before) = (lap(), switch_points(&lowered.program));

    let sufficient_bound = optimize::optimize(&mut lowered, settings);
    let (passes, switch_points) = (lap(), [before, switch_points(&lowered.program)]);

    let program = Sequential((settings.scheme.translate)(lowered, settings));
    if is_open {
        finish_open(&program, settings.after);
    } else {
        passes::Pass::Scheme.finish(&program, settings.after);
    }
    let work = Work { lowering, passes, scheme: lap(), switch_points, statements: program.size() };
    Ok(Translation { program, legend, sufficient_bound, work })
}

/// A program with no bounds keeps all other rules of a sequential one.
fn finish_open(program: &Program, after: AfterPass) {
    after(passes::Pass::Scheme.into(), program);
    if cfg!(debug_assertions) {
        let mut bounded = Program { max_active: Some(u32::MAX), ..program.clone() };
        bounded.walk_mut(&mut |stmt| {
            if let StmtKind::Loop(repeat) = &mut stmt.kind
                && repeat.bound == LoopBound::Open
            {
                repeat.bound = LoopBound::Proven(u32::MAX);
            }
        });
        passes::Pass::Scheme.finish(&bounded, &|_, _| {});
    }
}

/// Whether the passes leave nothing of a program that could reach `goal`, under any bound.
pub fn is_unreachable(program: &Prepared, goal: &Goal, passes: Passes) -> bool {
    // A store buffer's size is a bound, and so is how far a property follows loops.
    let needs_bounds = !program.spec.memory_model.is_sc()
        || goal.properties(&program.spec).any(|property| property.needs_bounds)
        || possible_cuts(program).iter().any(|cut| cut.kind.is_unwinding() && goal.includes(*cut));
    // A scheme that keeps loops is optimised for no bound in particular.
    let settings = Settings { passes, ..Settings::new(&schemes::eager::SCHEME, 1) };
    !needs_bounds
        && lower::lower(program.clone(), goal, settings).is_ok_and(|(mut lowered, _)| {
            optimize::optimize(&mut lowered, settings);
            !lowered.program.any(|stmt| matches!(stmt.kind, StmtKind::Assert(..)))
        })
}

fn switch_points(program: &Program) -> usize {
    let count = |stmt: &Stmt| match &stmt.kind {
        // The access that it marks is none.
        StmtKind::Atomic(mark) => -(mark.len() as isize),
        _ => stmt.is_switch_point().into(),
    };
    program.stmts().map(count).sum::<isize>() as usize
}
