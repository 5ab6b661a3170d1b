//! One depth-first run of the source, for a program that synchronises only by its structure and needs no input.

use seqc_search::SerialRun;

use super::replay::shrink_and_replay;
use super::vacuity;
use crate::deadline::Deadline;
use crate::job::Job;
use crate::subject::Subject;
use crate::{Argument, Bounds, Conclusion, Coverage, Evidence, Method};

const NAME: &str = "depth-first run";

/// The scheme `depth-first` must admit `subject`.
pub fn run(job: &Job, subject: &Subject, deadline: &Deadline) -> SerialRun {
    let run = || {
        let (program, memory) =
            (seqc_seqtrans::essence(&subject.program), job.run.budget.memory_bytes);
        seqc_search::run_serially(&program, memory, &|| deadline.poll())
    };
    job.run.timed(NAME, || deadline.guard(run)).unwrap_or(SerialRun::Undecided)
}

/// What a run without a failure comes to.
pub fn conclude(job: &Job, reached: &seqc_search::Reached) -> Conclusion {
    let mut coverage = Coverage {
        is_exhaustive: true,
        reaches_assertion: Some(false),
        reaches_second_task: Some(false),
        ..Coverage::new(Argument::RaceFree, Vec::new())
    };
    vacuity::note(&mut coverage, reached);
    coverage.add_cuts(&reached.cuts);
    job.conclude(Method::new(NAME, None, None), Bounds::default(), Evidence::NoFailure(coverage))
}

/// The bug that a run of the job's own program has suspected, if there is one.
pub fn confirm(job: &Job, held: Option<u64>, deadline: &Deadline) -> Option<Conclusion> {
    let rerun = || seqc_search::hold_back(&job.subject.program, held, &|| deadline.poll());
    let evidence = shrink_and_replay(job, deadline.guard(rerun).ok()??);
    matches!(evidence, Evidence::Failure(_))
        .then(|| job.conclude(Method::new(NAME, None, None), Bounds::default(), evidence))
}
