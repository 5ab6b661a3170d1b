//! A failing execution in terms of its source: [`replay`] makes a [`Trace`] of a schedule.
//!
//! It knows no source language. What a trace shows comes from the IR: the spans, the names and
//! [`Origin`](seqc_ir::Origin)s of variables, and the [`Show`](seqc_ir::Show) statements.

mod builder;
mod cursor;
mod landmarks;
mod locations;
mod outline;
mod steps;
mod trace;
mod view;

use seqc_interp::{Divergence, Machine, Schedule, play};
use seqc_ir::Prepared;

pub use landmarks::{Landmark, Stretch};
pub use trace::{Blocked, Event, Failure, RaceAccess, SharedValue, Step, Trace, WaitsFor};

/// Runs a schedule on a prepared program, and tells what happens up to the first failure.
///
/// A value that the schedule lacks is zero, or else the least of its range.
pub fn replay(
    program: &Prepared,
    schedule: &Schedule,
    should_stop: &dyn Fn() -> bool,
) -> Result<Trace, Divergence> {
    let (machine, segments) = (&Machine::new(program), &schedule.segments);
    // A silent run first, so that an endless segment does not fill memory with steps.
    play(machine, segments, should_stop, |_, _| {})?;
    let mut builder = builder::Builder::default();
    let (run, ending) = play(machine, segments, should_stop, |run, it| builder.observe(run, it))?;
    Ok(builder.finish(&run, ending))
}
