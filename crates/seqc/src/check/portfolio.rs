//! Runs the source itself beside the solver, for what raising bounds cannot do.
//!
//! That never ends on a correct program with loops, where a search of all states often does. Nor does it get
//! past thousands of iterations, as a random run can. And most bugs show in a run before a formula is even built.
//!
//! The opening is on one thread and measured in work, so what it decides comes out the same each time. After it,
//! the first verdict wins.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use seqc_seqtrans::{Census, Unwinding};

use super::Job;
use super::meter::{Stop, within};
use super::raise::Raised;
use super::sampling::sample;
use super::search::{STATES_BEFORE, STATES_BESIDE, Search};
use crate::{Diagnostics, Report, Verdict, spawn_with_deep_stack};

/// The opening's states, and its polls of random runs.
const OPENING_STATES: usize = 2_000;
const OPENING_POLLS: u64 = 1_000;
/// The polls of the random runs that go before the solver if there is one thread.
const POLLS_BEFORE: u64 = 15_000;
/// A program with at most this many segments is small, and the solver gets this many polls for its least bounds.
const SMALL_SEGMENTS: u32 = 64;
const SMALL_POLLS: u64 = 500;
/// Until when random runs go before the longer search of all states.
const FIRST_SAMPLING: Duration = Duration::from_secs(2);
/// Until when the source is run if the solver has ended for another reason than size.
const LAST_CHANCE: Duration = Duration::from_secs(2);
/// Further threads only add random runs, so more are used only on request.
const DEFAULT_JOBS: usize = 4;

pub fn run(job: &Job, solve: impl Fn(Stop) -> Raised) -> Result<Report, Diagnostics> {
    let is_up = &|| job.clock.is_up();
    let opening = (Search::new(job, OPENING_STATES).decide(is_up))
        .or_else(|| sample(job, 0, &within(OPENING_POLLS, is_up)));
    let Some(report) = opening else { return race(job, solve) };
    // The least bounds tell how subtle a bug is, and what to check the fix with.
    let is_bug = |report: &Report| report.verdict() == Verdict::Bug;
    let least = (is_bug(&report) && is_small(job)).then(|| solve(&within(SMALL_POLLS, is_up)));
    Ok(least.and_then(|raised| raised.result.ok()).filter(is_bug).unwrap_or(report))
}

fn is_small(job: &Job) -> bool {
    let unwinding = Unwinding { depth: job.unwinding.depth.or(Some(1)), ..job.unwinding.clone() };
    Census::of(&job.subject.bounded(&unwinding)).segments <= SMALL_SEGMENTS
}

fn race(job: &Job, solve: impl Fn(Stop) -> Raised) -> Result<Report, Diagnostics> {
    let cores = || thread::available_parallelism().map_or(1, usize::from).min(DEFAULT_JOBS);
    let jobs = job.options.jobs.unwrap_or_else(cores) as u64;
    let (winner, is_settled) = (OnceLock::<Report>::new(), AtomicBool::new(false));
    let enter = &|found: Option<Report>| found.into_iter().for_each(|it| _ = winner.set(it));
    let stop = &|| {
        winner.get().is_some()
            || job.clock.is_up()
            || is_settled.load(Ordering::Relaxed) && job.clock.elapsed() > LAST_CHANCE
    };

    let by_solver = thread::scope(|scope| {
        if jobs > 1 {
            spawn_with_deep_stack(scope, || enter(search_beside(job, stop)))?;
        } else {
            enter(search_briefly(job, &within(POLLS_BEFORE, stop), stop));
        }
        for seed in 2..jobs {
            spawn_with_deep_stack(scope, move || enter(sample(job, 2 + seed, stop)))?;
        }
        let Raised { result, gave_up } = solve(stop);
        is_settled.store(!gave_up, Ordering::Relaxed);
        enter(result.as_ref().ok().filter(|report| is_final(report)).cloned());
        if gave_up && !stop() {
            enter(sample(job, 3, stop));
        }
        result
    });
    match (by_solver, winner.into_inner()) {
        (Ok(report), Some(winner)) if is_final(&report) && !is_final(&winner) => Ok(report),
        (result, winner) => winner.map_or(result, Ok),
    }
}

fn search_briefly(job: &Job, stop_sampling: Stop, stop: Stop) -> Option<Report> {
    Search::new(job, STATES_BEFORE).decide(stop).or_else(|| sample(job, 1, stop_sampling))
}

fn search_beside(job: &Job, stop: Stop) -> Option<Report> {
    if job.limit.is_none()
        && seqc_interp::posts_crowd(&job.subject.prepared(&job.subject.bounded(&job.unwinding)))
    {
        return search_briefly(job, stop, stop);
    }
    let unless_stopped = |search: &dyn Fn() -> Option<Report>| if stop() { None } else { search() };
    let all_states =
        || Search::new(job, STATES_BESIDE).decide(&|| stop() || job.clock.is_half_up());
    search_briefly(job, &|| stop() || job.clock.elapsed() > FIRST_SAMPLING, stop)
        .or_else(|| unless_stopped(&all_states))
        .or_else(|| unless_stopped(&|| sample(job, 2, stop)))
}

fn is_final(report: &Report) -> bool {
    matches!(report.verdict(), Verdict::Bug | Verdict::Safe)
}
