//! Random runs of the source.

use super::Job;
use super::meter::{Stop, within};
use crate::Report;
use crate::report::{Finding, Method};

/// The instructions that shrinking a schedule may take: so many, and so many more for each of its segments.
const SHRINKING: (u64, u64) = (150_000, 20);

/// A bug that random runs come upon. They keep to the unwinding bounds that the user gave, but could not keep to
/// one on schedules.
pub fn sample(job: &Job, seed: u64, stop: Stop) -> Option<Report> {
    if job.limit.is_some() {
        return None;
    }
    let (subject, bounds) = (&job.subject, job.given_bounds());
    let is_bounded = bounds.unwind.is_some() || !bounds.loops.is_empty();
    let bounded = is_bounded.then(|| subject.bounded(&job.unwinding));
    let (program, properties) = (bounded.as_ref().unwrap_or(&subject.program), &subject.properties);
    let schedule =
        job.stats.timed("random runs", || seqc_interp::sample(program, properties, seed, stop))?;

    // A bug that is in hand is reported even if time has just run out.
    let interrupted = || job.clock.observer.interrupted();
    let effort = SHRINKING.0 + SHRINKING.1 * schedule.segments.len() as u64;
    let schedule = seqc_interp::shrink(program, properties, schedule, &within(effort, interrupted));
    let finding = subject.replay(schedule, &interrupted);
    matches!(finding, Finding::Bug(_)).then(|| job.report(Method::Search, bounds, finding))
}
