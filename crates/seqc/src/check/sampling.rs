//! Random runs of the source.

use super::Job;
use super::meter::Stop;
use crate::Report;
use crate::report::{Finding, Method};

/// A bug that random runs come upon. They keep to the unwinding bounds that the user gave, but could not keep to
/// one on schedules.
pub fn sample(job: &Job, seed: u64, stop: Stop) -> Option<Report> {
    if job.limit.is_some() {
        return None;
    }
    let (subject, bounds) = (&job.subject, job.given_bounds());
    let is_bounded = bounds.unwind.is_some() || !bounds.loops.is_empty();
    let bounded = is_bounded.then(|| subject.bounded(&job.unwinding));
    let program = &subject.prepared(bounded.as_ref().unwrap_or(&subject.program));
    let schedule = job.stats.timed("random runs", || seqc_interp::sample(program, seed, stop))?;

    // A bug that is in hand is reported even if time has just run out.
    let finding = subject.present(schedule, &|| job.clock.observer.interrupted());
    matches!(finding, Finding::Bug(_)).then(|| job.report(Method::Search, bounds, finding))
}
