//! Tries ever larger bounds, until there is a verdict or no time.

use super::Job;
use super::depths::Depths;
use super::meter::{Meter, Stop, within};
use crate::options::MAX_LIMIT;
use crate::report::{Bounds, Coverage, Cut, Finding, Method};
use crate::{Diagnostics, Report};

/// To choose the loops to unwind further may take as many polls as the attempt did, and this many more.
const POLLS_TO_CHOOSE: u64 = 200;

/// A way to look for bugs within bounds.
///
/// The coverage of a clear attempt may be rough: it may list uncertain cuts. The provided methods work it out, for
/// the latest such attempt. They give `None` if they have nothing to add.
pub trait Engine {
    fn method(&self) -> Method;

    fn attempt(&mut self, bounds: &Bounds, stop: Stop) -> Result<Attempt, Diagnostics>;

    /// Whether the coverage is still rough.
    fn has_questions(&self) -> bool {
        false
    }

    /// Finds out which places are cut.
    fn find_cuts(&mut self, _stop: Stop) -> Option<Coverage> {
        None
    }

    /// Finds out all that a report says, which may be `safe`.
    fn conclude(&mut self, _stop: Stop) -> Option<Finding> {
        None
    }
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

pub struct Raised {
    pub result: Result<Report, Diagnostics>,
    /// Whether it ended at bounds that were too large for the engine, or for the time.
    pub gave_up: bool,
}

/// Raises the bound on schedules and the unwinding bounds that cut an execution, in turn.
pub fn raise_bounds(
    job: &Job,
    engine: &mut dyn Engine,
    mut given: Bounds,
    raising: Raising,
    stop: Stop,
) -> Raised {
    let mut depths = raising.unwind.then(|| Depths::least(job));
    let mut finished: Option<(Bounds, Coverage)> = None;
    let mut unwind_is_next = false;
    let (bounds, last) = loop {
        let bounds = depths.as_ref().map_or(given.clone(), |it| it.added_to(given.clone()));
        job.clock.observer.progress(&bounds.to_string());
        // The last of the time is for what the report will say of the bounds that were finished.
        let (meter, has_questions) = (Meter::default(), engine.has_questions());
        let give_up = || stop() || has_questions && job.clock.is_nearly_up();
        let attempt = match give_up() {
            true => Ok(Attempt::Stopped),
            false => engine.attempt(&bounds, &meter.counting(&give_up)),
        };
        let (mut coverage, schedules_remain) = match attempt {
            Ok(Attempt::Clear { coverage, schedules_remain }) => (coverage, schedules_remain),
            Ok(Attempt::TooLarge(result)) => break (bounds, Some(result)),
            Ok(Attempt::Stopped) => break (bounds, Some(Ok(Finding::Unknown(job.clock.reason())))),
            Ok(Attempt::Final(finding)) => {
                let result = Ok(job.report(engine.method(), bounds, finding));
                return Raised { result, gave_up: false };
            }
            Err(error) => return Raised { result: Err(error), gave_up: false },
        };

        let limit = given.limit.as_mut();
        let limit = limit.filter(|it| raising.limit && schedules_remain && it.value < MAX_LIMIT);
        let mut has_unwound = false;
        if let Some(depths) = depths.as_mut().filter(|_| unwind_is_next || limit.is_none()) {
            let briefly = within(meter.polls() + POLLS_TO_CHOOSE, stop);
            coverage = engine.find_cuts(&briefly).unwrap_or(coverage);
            let is_way_on = |cut: &Cut| cut.is_certain && depths.can_lift(cut);
            if limit.is_none() && !coverage.cuts.iter().any(is_way_on) {
                coverage = engine.find_cuts(stop).unwrap_or(coverage);
            }
            has_unwound = depths.lift(&coverage.cuts);
        }
        finished = Some((bounds.clone(), coverage));
        unwind_is_next = !unwind_is_next;
        match limit {
            _ if has_unwound => {}
            Some(limit) => limit.value += 1,
            None => break (bounds, None),
        }
    };

    let gave_up = last.is_some();
    let result = match (finished, last) {
        (Some((bounds, coverage)), _) => {
            let finding = engine.conclude(stop).unwrap_or(Finding::Bounded(coverage));
            Ok(job.report(engine.method(), bounds, finding))
        }
        (None, last) => last
            .expect("only an attempt that gave up is unfinished")
            .map(|finding| job.report(engine.method(), bounds, finding)),
    };
    Raised { result, gave_up }
}
