//! Runs the source itself beside the solver, for what raising bounds cannot do.
//!
//! That never ends on a correct program with loops, where a search of all states often does. Nor does it get
//! past thousands of iterations, as a random run can.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::Job;
use super::search::{STATES_BEFORE, STATES_BESIDE, Search};
use crate::{Diagnostics, Report, Verdict, spawn_with_deep_stack};

/// How long the solver has to itself before a bug that the search found is reported instead. Its bugs are at
/// the least bounds, and the same on every run.
const HEAD_START: Duration = Duration::from_secs(2);
/// Until when random runs go before the longer search of all states.
const FIRST_SAMPLING: Duration = Duration::from_secs(1);

pub fn run(
    job: &Job,
    solve: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> Result<Report, Diagnostics>,
) -> Result<Report, Diagnostics> {
    let searched: OnceLock<Report> = OnceLock::new();
    let (solved, solver_is_done) = (AtomicBool::new(false), AtomicBool::new(false));
    let is_late = || job.clock.elapsed() > HEAD_START;
    let stop_search = || {
        job.clock.is_up()
            || solved.load(Ordering::Relaxed)
            || solver_is_done.load(Ordering::Relaxed) && is_late()
    };
    let keep =
        |found: Option<Report>| found.into_iter().for_each(|report| _ = searched.set(report));
    let jobs =
        job.options.jobs.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));

    let by_solver = thread::scope(|scope| {
        if jobs > 1 {
            spawn_with_deep_stack(scope, || keep(search_beside(job, &stop_search)))?;
        } else {
            keep(Search::new(job, STATES_BEFORE).decide(&stop_search));
        }
        let has_won = |report: &Report| report.verdict() != Verdict::Bug || is_late();
        let result = solve(&|| job.clock.is_up() || searched.get().is_some_and(has_won));
        solved.store(result.as_ref().is_ok_and(is_final), Ordering::Relaxed);
        solver_is_done.store(true, Ordering::Relaxed);
        result
    });
    match (by_solver, searched.into_inner()) {
        (Ok(report), _) if is_final(&report) => Ok(report),
        (_, Some(report)) => Ok(report),
        (result, None) => result,
    }
}

fn search_beside(job: &Job, stop: &dyn Fn() -> bool) -> Option<Report> {
    let search = Search::new(job, STATES_BESIDE);
    // The search of all states comes first where it is quick, as its traces are the shortest.
    (Search::new(job, STATES_BEFORE).decide(stop))
        .or_else(|| search.sample(0, &|| stop() || job.clock.elapsed() > FIRST_SAMPLING))
        .or_else(|| search.decide(&|| stop() || job.clock.is_half_up()))
        .or_else(|| search.sample(1, stop))
}

fn is_final(report: &Report) -> bool {
    matches!(report.verdict(), Verdict::Bug | Verdict::Safe)
}
