//! `seqc explain` and `seqc replay`: results from what the user stored.

use std::time::Duration;

use seqc_interp::Schedule;
use seqc_ir::{CutKind, Outcome};
use seqc_seqtrans::{Legend, Scheme, Unwinding};

use crate::job::Job;
use crate::methods::coverage::CoverageQueries;
use crate::methods::instance::Instance;
use crate::methods::{proof, replay};
use crate::observer::WithoutWarnings;
use crate::options::scheme_named;
use crate::subject::Subject;
use crate::supervisor::{Halt, conclude_within_budget};
use crate::{
    Bounds, Conclusion, Context, Diagnostics, Evidence, Input, Method, Observer, Options,
    PROOF_TRANSLATION, Semantics, SourceMap,
};

/// What a saved bug holds.
#[expect(missing_docs, reason = "each is as in `Conclusion`")]
pub struct SavedRun {
    pub input: Input,
    pub semantics: Semantics,
    pub schedule: Schedule,
    pub method: Method,
    pub bounds: Bounds,
}

/// Turns what a verifier printed for a translation into a result about the source.
pub fn explain(
    map: SourceMap,
    output: &str,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Conclusion, Diagnostics> {
    let Options { allow_unmodelled, timeout, memory_limit, .. } = *options;
    let options = Options {
        allow_unmodelled,
        timeout,
        memory_limit,
        int_bits: map.bounds.int_bits,
        ..Options::default()
    };
    let (context, language) =
        (Context::new(map.input.clone(), map.semantics.clone()), map.target.language());
    let (verifier, outcome) = (language.read)(output);
    conclude_within_budget(
        context,
        &options,
        &WithoutWarnings(observer),
        move |context, options, run| {
            let subject = Subject::compile(context, options, None, run)?;
            let job = Job::new(&subject, options, run)?;
            if map.scheme == PROOF_TRANSLATION {
                let evidence = proof::evidence(
                    &job,
                    &proof::obligations(&job)?,
                    outcome,
                    language.is_bit_precise,
                );
                return Ok(job.conclude(proof::method(verifier), map.bounds, evidence));
            }
            let scheme = scheme_named(&map.scheme)?;
            let evidence = match outcome {
                Outcome::Fails(records) => {
                    replay::confirm(&job, Legend::from_sites(map.sites).decode(scheme, &records))
                }
                Outcome::Holds => without_bug(&job, scheme, &map)?,
                Outcome::Unknown(reason) => Evidence::Inconclusive(reason),
            };
            let method = Method::new(Method::SEQUENTIALIZATION, Some(scheme.name), Some(verifier));
            Ok(job.conclude(method, map.bounds, evidence))
        },
    )
}

/// The user's verifier is not at hand to say which cuts were met, so any may have been. The verdict depends on those
/// at something unmodelled, and the built-in one is asked about them, for all parts of the schedules at once.
fn without_bug(job: &Job, scheme: &'static Scheme, map: &SourceMap) -> Result<Evidence, Halt> {
    let unwinding = job.subject.unwinding(map.bounds.unwind.or(Some(1)), &map.bounds.loops)?;
    let unwinding = Unwinding { constant_loops_in_full: map.constant_loops_in_full, ..unwinding };
    let bounds = Bounds { part: None, ..map.bounds.clone() };
    let instance = Instance::new(job, scheme, job.bounded(&unwinding, job.deadline())?, bounds);
    let mut queries = CoverageQueries::new(instance, false, Duration::ZERO);
    let deadline = &queries.deadline(job.deadline());
    queries.decide_cuts(CutKind::is_unmodelled, deadline);
    queries.decide_vacuity(deadline);
    Ok(Evidence::NoFailure(queries.coverage()))
}

/// Runs a saved schedule on the source as it is now.
pub fn replay(saved: SavedRun, observer: &dyn Observer) -> Result<Conclusion, Diagnostics> {
    let SavedRun { input, semantics, schedule, method, bounds } = saved;
    let (context, observer) = (Context::new(input, semantics), &WithoutWarnings(observer));
    conclude_within_budget(context, &Options::default(), observer, |context, options, run| {
        let subject = Subject::compile(context, options, None, run)?;
        let job = Job::new(&subject, options, run)?;
        Ok(job.conclude(method, bounds, replay::replay(&job, schedule)))
    })
}
