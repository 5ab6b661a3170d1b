//! `seqc check` and `seqc explore`.

mod coverage;
mod depths;
mod in_turn;
mod meter;
mod portfolio;
mod raise;
mod sampling;
mod search;
mod solve;

use std::time::Duration;

use seqc_seqtrans::{Tuning, Unwinding};

use self::in_turn::look_in_turn;
use self::meter::Stop;
pub use self::meter::within;
use self::raise::{Raising, raise_bounds};
use self::search::{STATES_ALONE, STATES_BESIDE, Search};
use self::solve::Solver;
use crate::observer::Clock;
use crate::options::Limit;
use crate::reading::Reading;
use crate::report::{Bounds, Coverage, Finding, Method, Proof, unbounded_places};
use crate::stats::Stats;
use crate::subject::{Subject, has_int};
use crate::verifier::Session;
use crate::{Diagnostics, Input, Observer, Options, Report, Verifier, with_deep_stack};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// What is being checked, and the bounds that the user fixed.
struct Job<'a> {
    subject: Subject,
    options: &'a Options,
    limit: Option<Limit>,
    unwinding: Unwinding,
    /// Whether a loop or recursion is left for seqc to bound.
    raises_unwind: bool,
    tuning: Tuning<'static>,
    clock: Clock<'a>,
    stats: Stats<'a>,
    session: Session,
}

impl<'a> Job<'a> {
    fn new(
        input: &Input,
        options: &'a Options,
        int_bits: Option<u8>,
        observer: &'a dyn Observer,
    ) -> Result<Job<'a>, Diagnostics> {
        let (clock, limit) = (Clock::start(observer), options.limit()?);
        let (tuning, stats) = (options.tuning()?, Stats::new(options, observer));
        let subject = stats.timed("front end", || {
            Subject::compile(input, Reading::of(options, observer)?, int_bits, observer)
        })?;
        let unwinding = subject.unwinding(options.unwind, &options.unwind_loops)?;
        let raises_unwind = options.unwind.is_none()
            && unbounded_places(&subject.bounded(&unwinding))
                .iter()
                .any(|at| !unwinding.loops.contains_key(at));
        let all_given = limit.is_some() && !raises_unwind;
        if options.part.is_some() && !all_given {
            let flag = if limit.is_none() { "--rounds" } else { "--unwind" };
            return Err(Diagnostics::message(format!(
                "--part needs {flag}, so that all parts divide the same schedules"
            )));
        }
        let clock = clock.limited_to(options.timeout.or((!all_given).then_some(DEFAULT_TIMEOUT)));
        Ok(Job {
            subject,
            options,
            limit,
            unwinding,
            raises_unwind,
            tuning,
            clock,
            stats,
            session: Session::new(options),
        })
    }

    fn given_bounds(&self) -> Bounds {
        let loops = self.options.unwind_loops.clone();
        Bounds {
            limit: self.limit,
            unwind: self.options.unwind,
            loops,
            int_bits: None,
            store_buffer: self.subject.context.reading.store_buffer,
            part: self.options.part,
        }
    }

    /// Whether there was something to check, and the passes leave none of it.
    fn is_harmless(&self) -> bool {
        let Subject { program, properties, context, .. } = &self.subject;
        let applies =
            self.subject.can_fail() && context.opaque.is_empty() && self.tuning.part.is_none();
        applies
            && self.stats.timed("analysis", || {
                seqc_seqtrans::cannot_fail(program, properties, self.tuning.passes)
            })
    }

    fn unwinding_at(&self, bounds: &Bounds) -> Unwinding {
        self.subject.unwinding(bounds.unwind, &bounds.loops).expect("each names a loop")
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
    look_in_turn(options, observer, |options, observer| check_once(input, options, observer))
}

fn check_once(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Report, Diagnostics> {
    let verifier = options.verifier.unwrap_or(Verifier::Builtin);
    let scheme = options.scheme("lazy")?;
    let int_bits = verifier.is_bit_precise().then(|| options.int_bits());
    with_deep_stack(|| {
        let job = Job::new(input, options, int_bits, observer)?;
        (scheme.admit)(&job.subject.program).map_err(|refusal| job.subject.error(refusal))?;
        let first = Bounds {
            int_bits: int_bits.filter(|_| has_int(&job.subject.program)),
            limit: job.limit.or(Some(Limit::least(scheme.bound))),
            ..job.given_bounds()
        };
        let raising = Raising { limit: job.limit.is_none(), unwind: job.raises_unwind };
        let solve = |stop: Stop| {
            raise_bounds(&job, &mut Solver::new(&job, scheme), first.clone(), raising, stop)
        };
        let method_is_free = options.scheme.is_none() && options.verifier.is_none();
        if method_is_free && job.is_harmless() {
            let finding = Finding::Safe(Proof::NothingIsLeft, Coverage::default());
            Ok(job.report(Method::Analysis, job.given_bounds(), finding))
        } else if method_is_free
            && (raising.limit || raising.unwind)
            && job.subject.context.axioms.is_empty()
        {
            portfolio::run(&job, solve)
        } else {
            solve(&|| job.clock.is_up()).result
        }
    })
}

/// Looks for a bug by explicit search of the source's own states, with no translation.
pub fn explore(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Report, Diagnostics> {
    look_in_turn(options, observer, |options, observer| explore_once(input, options, observer))
}

fn explore_once(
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
        let mut search = Search::new(&job, STATES_ALONE);
        raise_bounds(&job, &mut search, job.given_bounds(), raising, &stop).result
    })
}
