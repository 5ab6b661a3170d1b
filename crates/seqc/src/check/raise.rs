//! Tries ever larger bounds, until there is a verdict or no time.

use super::Job;
use crate::options::{MAX_LIMIT, MAX_UNWIND};
use crate::report::{Bounds, Coverage, Finding, Method};
use crate::{Diagnostics, Report};

/// A way to look for bugs within bounds.
pub trait Engine {
    fn method(&self) -> Method;

    fn attempt(
        &mut self,
        bounds: &Bounds,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Attempt, Diagnostics>;
}

pub enum Attempt {
    /// A bug, a proof, or a failure of the engine: larger bounds would change nothing.
    Final(Finding),
    /// No bug within the bounds.
    Clear {
        coverage: Coverage,
        /// Whether a larger bound on schedules may allow more.
        schedules_remain: bool,
    },
    /// These bounds are beyond the engine. If no smaller ones were finished, this is the result.
    TooLarge(Result<Finding, Diagnostics>),
    Stopped,
}

/// Which bounds may be raised.
#[derive(Clone, Copy)]
pub struct Raising {
    pub limit: bool,
    pub unwind: bool,
}

pub fn raise_bounds(
    job: &Job,
    engine: &mut dyn Engine,
    mut bounds: Bounds,
    raising: Raising,
    stop: &(dyn Fn() -> bool + Sync),
) -> Result<Report, Diagnostics> {
    bounds.unwind = bounds.unwind.or(raising.unwind.then_some(1));
    let mut finished: Option<(Bounds, Coverage)> = None;
    let mut unwind_is_next = false;
    let unfinished = loop {
        job.clock.observer.progress(&bounds.to_string());
        let attempt = if stop() { Attempt::Stopped } else { engine.attempt(&bounds, stop)? };
        let (coverage, schedules_remain) = match attempt {
            Attempt::Final(finding) => return Ok(job.report(engine.method(), bounds, finding)),
            Attempt::Clear { coverage, schedules_remain } => (coverage, schedules_remain),
            Attempt::TooLarge(result) => break result,
            Attempt::Stopped => break Ok(Finding::Unknown(job.clock.reason())),
        };

        let is_cut = coverage
            .cuts
            .iter()
            .any(|cut| cut.is_by_bound() && !job.unwinding.loops.contains_key(&cut.span));
        let mut larger = bounds.clone();
        let limit = larger
            .limit
            .as_mut()
            .filter(|l| raising.limit && schedules_remain && l.value < MAX_LIMIT);
        let unwind =
            larger.unwind.as_mut().filter(|n| raising.unwind && is_cut && **n < MAX_UNWIND);
        match (limit, unwind) {
            (Some(limit), unwind) if unwind.is_none() || !unwind_is_next => limit.value += 1,
            (_, Some(unwind)) => *unwind = (*unwind + (*unwind / 2).max(1)).min(MAX_UNWIND),
            (_, None) => {
                return Ok(job.report(engine.method(), bounds, Finding::Bounded(coverage)));
            }
        }
        finished = Some((std::mem::replace(&mut bounds, larger), coverage));
        unwind_is_next = !unwind_is_next;
    };
    Ok(match finished {
        Some((bounds, coverage)) => job.report(engine.method(), bounds, Finding::Bounded(coverage)),
        None => job.report(engine.method(), bounds, unfinished?),
    })
}
