//! Opens what was stored when the front end put its switch points and choices elsewhere.
//!
//! Whatever is found is replayed as any bug is, so a wrong guess cannot become a false alarm.

use std::time::{Duration, Instant};

use seqc_interp::Schedule;
use seqc_ir::{Property, Span};
use seqc_search::{Failure, Likeness, Sketch, realign};
use seqc_seqtrans::{Decoded, Goal};
use seqc_trace::{Stretch, Trace};

use crate::Evidence;
use crate::job::Job;
use crate::methods::instance::{Instance, Reply};
use crate::methods::replay::{confirm, replay, shrink_and_replay};

/// The polls that the search for a stored execution may take: so many, and so many more for each of its segments. That
/// is a few seconds, and some hundred times the length of a long run.
const REALIGNING: (u64, u64) = (300_000, 100);

/// How long the built-in verifier may take to answer again what another one has.
const RECHECK_TIME: Duration = Duration::from_secs(10);

const MOVED: &str = "an earlier release stored it, and no failing execution like it was found with today's models of C";

/// What a result of an earlier format version says besides its schedule.
#[derive(Clone, Debug)]
pub struct OldResult {
    /// That version.
    pub version: u32,
    /// What its trace shows.
    pub trace: Vec<Stretch>,
    /// The property that was broken, and the line and column at which.
    pub failure: Option<(Property, usize, usize)>,
}

/// Finds the execution of an old result in today's program.
pub fn of_result(job: &Job, schedule: Schedule, old: &OldResult) -> Evidence {
    let sources = job.subject.sources();
    // The files may have moved, and so have other names.
    let is_at = |span: Span| {
        let place = sources.attribution(span).unwrap_or_else(|| sources.locate(span));
        old.failure.is_some_and(|(_, line, column)| (place.line, place.column) == (line, column))
    };
    let failure = old.failure.map(|(property, ..)| Failure { property, is_at: &is_at });
    let likeness = |Trace { failure: found, .. }: &Trace| match failure {
        Some(stored) if found.claim.property() != Some(stored.property) => Likeness::OnTheWay,
        Some(_) if !is_at(found.span) => Likeness::SameProperty,
        _ => Likeness::Same,
    };

    let exact = replay(job, schedule.clone());
    let trace = if let Evidence::Failure(bug) = &exact { Some(&bug.trace) } else { None };
    let of_exact = trace.map(likeness);
    let is_unmoved = trace.is_some_and(|it| it.passes(&old.trace));
    let sketch = Sketch::of_schedule(&schedule, &old.trace, failure);
    let found = (!is_unmoved).then(|| search(job, &sketch, schedule.segments.len())).flatten();
    let mut evidence = match found {
        Some((found, likeness)) if Some(likeness) >= of_exact => replay(job, found),
        _ => exact,
    };
    match &mut evidence {
        Evidence::Failure(bug) => bug.stored_as = Some((old.version, schedule)),
        Evidence::Inconclusive(reason) => *reason = format!("the trace did not replay: {MOVED}"),
        _ => {}
    }
    evidence
}

/// Finds the failing path of an old translation in today's program.
pub fn of_path(job: &Job, path: Decoded) -> Evidence {
    let witness = &path.witness.clone();
    if let exact @ Evidence::Failure(_) = confirm(job, Ok(path)) {
        return exact;
    }
    match search(job, &Sketch::of_witness(witness), witness.segments.len()) {
        Some((schedule, _)) => shrink_and_replay(job, schedule),
        None => Evidence::Inconclusive(format!("the counterexample did not replay: {MOVED}")),
    }
}

/// A bug in today's translation at the same bounds, if the built-in verifier finds one in a short time.
pub fn recheck(instance: &Instance) -> Option<Evidence> {
    let deadline = instance.job.deadline().until(Some(Instant::now() + RECHECK_TIME));
    let Ok(Reply::Reached(path)) = instance.ask(&Goal::BUG, &deadline) else { return None };
    Some(confirm(instance.job, path)).filter(|it| matches!(it, Evidence::Failure(_)))
}

fn search(job: &Job, sketch: &Sketch, segments: usize) -> Option<(Schedule, Likeness)> {
    let deadline = job.deadline().after_polls(REALIGNING.0 + REALIGNING.1 * segments as u64);
    job.deadline().guard(|| realign(&job.subject.program, sketch, &|| deadline.poll())).ok()?
}
