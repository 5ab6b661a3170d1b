//! Whether any execution at all comes to an assertion, and to a second task. If none does, a proof says little.

use seqc_ir::{CutKind, Prepared, Property, StmtKind};
use seqc_search::{Budget, Finding, Reached, Scheduler};
use seqc_seqtrans::{Goal, is_unreachable};

use crate::Coverage;
use crate::deadline::Deadline;
use crate::job::Job;

/// Random runs show a yes at once or hardly ever, and a verdict should not wait for them.
pub const SURVEY_POLLS: u64 = 100;
/// Enough to show a no where executions end early, which is the usual cause.
const MAX_STATES: usize = 2_000;

/// Settles what `coverage` leaves open, as far as that is cheap.
pub fn probe(job: &Job, coverage: &mut Coverage, deadline: &Deadline) {
    // Each answer stands by itself, so those that came in time are kept.
    _ = deadline.guard(|| try_each_means(job, coverage, deadline));
}

fn try_each_means(job: &Job, coverage: &mut Coverage, deadline: &Deadline) {
    let program = &job.subject.program;
    settle_from_text(job, program, coverage);
    if is_open(coverage) {
        let briefly = deadline.after_polls(SURVEY_POLLS);
        let is_enough = |seen: &Reached| is_settled_by(coverage, seen);
        note(
            coverage,
            &seqc_search::survey(program, Scheduler::Any, &is_enough, &|| briefly.poll()),
        );
    }
    if is_open(coverage) {
        let budget = Budget { max_states: MAX_STATES, should_stop: &|| deadline.poll() };
        let explored = seqc_search::explore(program, Scheduler::Any, budget);
        note(coverage, &explored.reached);
        if explored.finding == Finding::Exhausted
            && explored.reached.cuts.iter().all(|it| it.kind == CutKind::Error)
        {
            coverage.reaches_assertion.get_or_insert(false);
            coverage.reaches_second_task.get_or_insert(false);
        }
    }
    for (answer, goal) in questions(coverage) {
        if is_unreachable(program, &goal, job.passes) {
            *answer = Some(false);
        }
    }
}

/// Settles what the text of a program without a bug tells.
pub fn settle_from_text(job: &Job, program: &Prepared, coverage: &mut Coverage) {
    // To reach an assertion that cannot hold would have been a bug.
    let is_checked = program.spec.checks(Property::Assert);
    let has_candidate = program.any(|stmt| {
        matches!(&stmt.kind, StmtKind::Assert(cond, claim)
            if claim.property() == Some(Property::Assert) && !(is_checked && cond.as_bool() == Some(false)))
    });
    if !has_candidate || !job.subject.context.has_assertions {
        coverage.reaches_assertion = Some(false);
    }
    if program.posted().is_empty() {
        coverage.reaches_second_task = Some(false);
    }
}

/// The open questions, each with the place for its answer.
pub fn questions(
    coverage: &mut Coverage,
) -> impl Iterator<Item = (&mut Option<bool>, Goal<'static>)> {
    let all = [
        (&mut coverage.reaches_assertion, Goal::Assertion),
        (&mut coverage.reaches_second_task, Goal::SecondTask),
    ];
    all.into_iter().filter(|(answer, _)| answer.is_none())
}

pub fn is_open(coverage: &Coverage) -> bool {
    !is_settled_by(coverage, &Reached::default())
}

pub fn is_settled_by(coverage: &Coverage, seen: &Reached) -> bool {
    (seen.assertion || coverage.reaches_assertion.is_some())
        && (seen.second_task || coverage.reaches_second_task.is_some())
}

pub fn note(coverage: &mut Coverage, seen: &Reached) {
    coverage.reaches_assertion = seen.assertion.then_some(true).or(coverage.reaches_assertion);
    coverage.reaches_second_task =
        seen.second_task.then_some(true).or(coverage.reaches_second_task);
}
