//! Thread-modular proofs from the user's relies and invariants.

use seqc_ir::{Outcome, Property, Sequential};
use seqc_seqtrans::modular::{self, Obligations};
use seqc_verifier::Answer;

use super::analysis::for_all_executions;
use crate::input::Language;
use crate::job::Job;
use crate::subject::Subject;
use crate::supervisor::{Halt, conclude_within_budget};
use crate::{
    Argument, Bounds, Conclusion, Context, Coverage, Diagnostics, Event, Evidence, Input, Method,
    Observer, Options, Semantics, Verifier,
};

/// What `translate --scheme` and source maps call the sequential program of a proof.
pub const PROOF_TRANSLATION: &str = "modular";

const PROVED: [Property; 2] = [Property::Assert, Property::Runtime];

/// Has Boogie prove that no execution of a `.cp` program, with any number of tasks, fails an assertion or a
/// run-time check.
pub fn prove(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Conclusion, Diagnostics> {
    let context = Context::new(input.clone(), semantics(input, options, observer)?);
    let options = Options { verifier: Some(Verifier::Boogie), ..options.clone() };
    conclude_within_budget(context, &options, observer, |context, options, run| {
        let subject = Subject::compile(context, options, None, run)?;
        let (job, verifier) = (Job::new(&subject, options, run)?, options.verifier().backend());
        let obligations = obligations(&job)?;
        run.emit(Event::Progress("the proof".to_owned()));
        let evidence = match job.verify(&Sequential(obligations.program.clone()), job.deadline())? {
            Answer::Given { outcome, .. } => {
                evidence(&job, &obligations, outcome, verifier.is_bit_precise())
            }
            Answer::TooLarge(reason) => Evidence::Inconclusive(reason),
            Answer::Stopped | Answer::OutOfMemory => Evidence::Inconclusive(run.budget.cause()),
        };
        Ok(job.conclude(method(verifier.name()), Bounds::default(), evidence))
    })
}

pub fn method(verifier: &str) -> Method {
    Method::new("thread-modular proof", Some(PROOF_TRANSLATION), Some(verifier))
}

/// Refuses what a proof does not cover.
pub fn semantics(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Semantics, Diagnostics> {
    let unproved = options.properties.iter().find(|property| !PROVED.contains(property));
    let has_bound = options.schedule_bound()?.is_some()
        || options.unwind.is_some()
        || !options.unwind_loops.is_empty()
        || options.part.is_some();
    let refusal = match unproved {
        _ if input.files.iter().any(|file| file.language != Language::Cp) => {
            "a proof needs a .cp program, which can state relies".to_owned()
        }
        Some(property) => format!("a proof covers `assert` and `runtime`, and not `{property}`"),
        None if !options.memory_model.is_sc() => "a proof needs --memory-model sc".to_owned(),
        None if has_bound => "a proof covers every execution, so it takes no bound".to_owned(),
        None => {
            return Semantics::first(
                &Options { properties: PROVED.into(), ..options.clone() },
                observer,
            );
        }
    };
    Err(Diagnostics::message(refusal))
}

pub fn obligations(job: &Job) -> Result<Obligations, Halt> {
    let obligations = job.deadline().guard(|| modular::obligations(&job.subject.program))?;
    Ok(obligations.map_err(|error| job.subject.error(error))?)
}

pub fn evidence(
    job: &Job,
    obligations: &Obligations,
    outcome: Outcome,
    is_bit_precise: bool,
) -> Evidence {
    match outcome {
        // With only so many integers, there are only so many tasks.
        Outcome::Holds if is_bit_precise => {
            Evidence::NoFailure(Coverage::new(Argument::ThreadModular, Vec::new()))
        }
        Outcome::Holds => for_all_executions(job, Argument::ThreadModular, job.deadline()),
        Outcome::Fails(records) => match obligations.unproved(&records) {
            Ok(unproved) => Evidence::Unproved(Box::new(unproved)),
            Err(error) => Evidence::Inconclusive(format!("the proof failed, and {error}")),
        },
        Outcome::Unknown(reason) => Evidence::Inconclusive(reason),
    }
}
