//! `check` and `explore`: which methods run, and at which bounds.

mod deepening;
mod portfolio;
mod table;
mod unwinding;

use std::time::{Duration, Instant};

use seqc_ir::Prepared;

use self::deepening::deepen;
use self::portfolio::Portfolio;
use crate::job::Job;
use crate::methods::search::Search;
use crate::observer::WithoutWarnings;
use crate::subject::Subject;
use crate::supervisor::{Halt, conclude_within_budget};
use crate::{
    Conclusion, Context, Diagnostics, Event, Input, Observer, Options, Semantics, Verdict,
};

/// Bounds could be raised for ever. This is about as long as people wait at a terminal.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// A job, and what the user has left open in it.
struct Plan<'a> {
    job: &'a Job<'a>,
    /// With the user's unwinding bounds.
    program: Prepared,
    raises_unwinding: bool,
}

impl Plan<'_> {
    fn raises_bounds(&self) -> bool {
        self.job.given.schedule.is_none() || self.raises_unwinding
    }
}

/// Looks for a bug with a scheme and a verifier, and raises the bounds that `options` leaves open.
pub fn check(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Conclusion, Diagnostics> {
    let scheme = options.scheme(true)?;
    let int_bits = options.verifier().backend().is_bit_precise().then(|| options.int_bits());
    for_each_translation(input, options, int_bits, observer, move |plan| {
        let subject = plan.job.subject;
        (scheme.admit)(&subject.program).map_err(|refusal| subject.error(refusal))?;
        Portfolio::new(plan, scheme).run()
    })
}

/// Looks for a bug by explicit search of the source's own states, with no translation.
pub fn explore(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Conclusion, Diagnostics> {
    for_each_translation(input, options, None, observer, |plan @ Plan { job, .. }| {
        if plan.raises_unwinding {
            // A program with finitely many states needs no bound on its loops.
            job.run.emit(Event::Progress("all states".to_owned()));
            let deadline = table::LONG_SEARCH_SHARE.of(job, job.deadline());
            if let Some(conclusion) = Search::new(job, table::LONG_SEARCH_STATES).decide(&deadline)
            {
                return Ok(conclusion);
            }
        }
        Ok(deepen(plan, &mut Search::new(job, u64::MAX), job.given.clone(), job.deadline())
            .result?)
    })
}

/// Some properties need a translation of their own. Each takes a run, with an equal share of the time that is left.
fn for_each_translation(
    input: &Input,
    options: &Options,
    int_bits: Option<u8>,
    observer: &dyn Observer,
    decide: impl Fn(&Plan) -> Result<Conclusion, Halt> + Copy + Send + 'static,
) -> Result<Conclusion, Diagnostics> {
    let (started, all) = (Instant::now(), Semantics::all(options, observer)?);
    let mut so_far: Option<Conclusion> = None;
    for (runs_left, semantics) in (1..=all.len() as u32).rev().zip(all) {
        let mut options = options.clone();
        if so_far.is_some() {
            options.timeout = options.timeout.map(|time| time.saturating_sub(started.elapsed()));
            options.keep =
                options.keep.map(|folder| folder.join(semantics.properties[0].to_string()));
        }
        options.timeout = options.timeout.map(|time| time / runs_left);
        let observer: &dyn Observer =
            if so_far.is_some() { &WithoutWarnings(observer) } else { observer };
        let context = Context::new(input.clone(), semantics);
        let next =
            conclude_within_budget(context, &options, observer, move |context, options, run| {
                if options.schedule_bound()?.is_none() {
                    run.budget.set_timeout(DEFAULT_TIMEOUT);
                }
                let subject = Subject::compile(context, options, int_bits, run)?;
                decide(&plan(&Job::new(&subject, options, run)?)?)
            })?;
        if next.verdict() == Verdict::Bug {
            return Ok(next);
        }
        so_far = Some(so_far.into_iter().fold(next, |next, earlier| earlier.and(next)));
    }
    Ok(so_far.expect("there is a property"))
}

fn plan<'a>(job: &'a Job<'a>) -> Result<Plan<'a>, Halt> {
    let program = job.bounded(&job.unwinding, job.deadline())?;
    let plan = Plan { job, raises_unwinding: job.open_place(&program).is_some(), program };
    if plan.raises_bounds() {
        if job.given.part.is_some() {
            let flag = if job.given.schedule.is_none() {
                job.options.scheme(true)?.bound.flag
            } else {
                "unwind"
            };
            let message =
                format!("--part needs --{flag}, so that all parts divide the same schedules");
            return Err(Diagnostics::message(message).into());
        }
        job.run.budget.set_timeout(DEFAULT_TIMEOUT);
    }
    Ok(plan)
}
