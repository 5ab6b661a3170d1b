//! `seqc check` and `seqc explore`.

mod raise;
mod search;
mod solve;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use seqc_seqtrans::Unwinding;

use self::raise::{Raising, raise_bounds};
use self::search::Search;
use self::solve::Solver;
use crate::observer::Clock;
use crate::options::Limit;
use crate::report::{Bounds, Finding, Method, unbounded_places};
use crate::subject::{Reading, Subject, has_int};
use crate::{Diagnostics, Input, Observer, Options, Report, Verdict, Verifier};
use crate::{spawn_with_deep_stack, with_deep_stack};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the solver has to itself before a bug that the search found is reported instead. Its bugs are at
/// the least bounds, and the same on every run.
const HEAD_START: Duration = Duration::from_secs(2);

/// How many states a search may keep: when it runs before the solver, beside it, or alone.
const STATES_BEFORE: usize = 20_000;
const STATES_BESIDE: usize = 500_000;
const STATES_ALONE: usize = 2_000_000;

/// What is being checked, and the bounds that the user fixed.
struct Job<'a> {
    subject: Subject,
    options: &'a Options,
    limit: Option<Limit>,
    unwinding: Unwinding,
    /// Whether a loop or recursion is left for seqc to bound.
    raises_unwind: bool,
    clock: Clock<'a>,
}

impl<'a> Job<'a> {
    fn new(
        input: &Input,
        options: &'a Options,
        int_bits: Option<u8>,
        observer: &'a dyn Observer,
    ) -> Result<Job<'a>, Diagnostics> {
        let (clock, limit) = (Clock::start(observer), options.limit()?);
        let subject = Subject::compile(input, Reading::of(options), int_bits, observer)?;
        let unwinding = subject.unwinding(options.unwind, &options.unwind_loops)?;
        let raises_unwind = options.unwind.is_none()
            && unbounded_places(&subject.bounded(&unwinding))
                .iter()
                .any(|at| !unwinding.loops.contains_key(at));
        let all_given = limit.is_some() && !raises_unwind;
        let clock = clock.limited_to(options.timeout.or((!all_given).then_some(DEFAULT_TIMEOUT)));
        Ok(Job { subject, options, limit, unwinding, raises_unwind, clock })
    }

    fn given_bounds(&self) -> Bounds {
        let loops = self.options.unwind_loops.clone();
        Bounds { limit: self.limit, unwind: self.options.unwind, loops, int_bits: None }
    }

    fn unwinding_at(&self, bounds: &Bounds) -> Unwinding {
        Unwinding { depth: bounds.unwind, ..self.unwinding.clone() }
    }

    fn report(&self, method: Method, bounds: Bounds, finding: Finding) -> Report {
        Report::new(self.subject.context.clone(), method, bounds, finding)
    }
}

/// Looks for a bug with a scheme and a verifier, and raises the bounds that `options` leaves open.
pub fn check(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Report, Diagnostics> {
    let verifier = options.verifier.unwrap_or(Verifier::Builtin);
    let scheme = options.scheme("lazy")?;
    let int_bits = verifier.is_bit_precise().then(|| options.int_bits());
    with_deep_stack(|| {
        let job = Job::new(input, options, int_bits, observer)?;
        let first = Bounds {
            int_bits: int_bits.filter(|_| has_int(&job.subject.program)),
            limit: job.limit.or(Some(Limit::least(scheme.bound))),
            ..job.given_bounds()
        };
        let raising = Raising { limit: job.limit.is_none(), unwind: job.raises_unwind };
        let solve = |stop: &(dyn Fn() -> bool + Sync)| {
            raise_bounds(
                &job,
                &mut Solver::new(&job, scheme, verifier),
                first.clone(),
                raising,
                stop,
            )
        };
        let method_is_free = options.scheme.is_none() && options.verifier.is_none();
        if method_is_free && (raising.limit || raising.unwind) {
            race_with_search(&job, solve)
        } else {
            solve(&|| job.clock.is_up())
        }
    })
}

/// Raising bounds never ends on a correct program with loops, but a search of its states often does.
fn race_with_search(
    job: &Job,
    solve: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> Result<Report, Diagnostics>,
) -> Result<Report, Diagnostics> {
    let searched: OnceLock<Report> = OnceLock::new();
    let (solved, solver_is_done) = (AtomicBool::new(false), AtomicBool::new(false));
    let is_late = || job.clock.elapsed() > HEAD_START;
    let search = |states: usize| {
        let is_needless = || {
            solved.load(Ordering::Relaxed) || solver_is_done.load(Ordering::Relaxed) && is_late()
        };
        if let Some(report) =
            Search::new(job, states).decide(&|| job.clock.is_up() || is_needless())
        {
            _ = searched.set(report);
        }
    };
    let jobs =
        job.options.jobs.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));

    let by_solver = thread::scope(|scope| {
        if jobs > 1 {
            spawn_with_deep_stack(scope, || search(STATES_BESIDE))?;
        } else {
            search(STATES_BEFORE);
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

fn is_final(report: &Report) -> bool {
    matches!(report.verdict(), Verdict::Bug | Verdict::Safe)
}

/// Looks for a bug by explicit search of the source's own states, with no translation.
pub fn explore(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Report, Diagnostics> {
    with_deep_stack(|| {
        let job = Job::new(input, options, None, observer)?;
        let stop = || job.clock.is_up();
        if job.raises_unwind {
            // A program with finitely many states needs no bound on its loops.
            let half_time = || stop() || job.clock.is_half_up();
            observer.progress("all states");
            if let Some(report) = Search::new(&job, STATES_BESIDE).decide(&half_time) {
                return Ok(report);
            }
        }
        let raising = Raising { limit: false, unwind: job.raises_unwind };
        raise_bounds(&job, &mut Search::new(&job, STATES_ALONE), job.given_bounds(), raising, &stop)
    })
}
