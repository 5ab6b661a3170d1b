//! `prove`, and the replay of a certificate: only the methods that cover every execution.

use std::time::Instant;

use seqc_proof::Certificate;
use seqc_provers::{INDUCTION, PROVERS, Prover, THREAD_MODULAR};

use super::{DEFAULT_TIMEOUT, table};
use crate::job::Job;
use crate::methods::invariants::{Finder, Tried};
use crate::methods::{analysis, clauses, invariants};
use crate::observer::WithoutWarnings;
use crate::subject::Subject;
use crate::supervisor::{Halt, conclude_within_budget};
use crate::{
    Bounds, Conclusion, Context, Diagnostics, Evidence, Input, Method, Observer, Options,
    Semantics, Verifier,
};

/// What a certificate holds of one run.
pub struct SavedProof {
    /// The program.
    pub input: Input,
    /// How it was read.
    pub semantics: Semantics,
    /// The name of the method.
    pub method: String,
    /// As in [`Options`].
    pub memory_model_is_named: bool,
    /// `None` if the method has no invariants to show.
    pub certificate: Option<Certificate>,
}

/// Proves that no execution, with any number of tasks, breaks the properties. Those are `assert` and `runtime` unless
/// `options` names any. With Boogie as the verifier, only the program's own clauses are used.
pub fn prove(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Conclusion, Diagnostics> {
    let is_by_clauses = options.verifier == Some(Verifier::Boogie);
    let prover = options.prover.as_deref().map(prover_named).transpose()?;
    let all = match is_by_clauses {
        true => vec![clauses::semantics(input, options, observer)?],
        false => Semantics::all(&clauses::unbounded(options)?, observer)?,
    };
    let (options, started) =
        (Options { verifier: Some(Verifier::Boogie), ..options.clone() }, Instant::now());
    let conclusions = all.into_iter().map(|semantics| {
        let options = options.after(started.elapsed());
        with_job(Context::new(input.clone(), semantics), &options, observer, move |job| {
            let deadline = || {
                job.run.budget.set_timeout(DEFAULT_TIMEOUT);
                job.deadline()
            };
            match (job.options.relate, prover) {
                _ if is_by_clauses => clauses::prove(job),
                (Some(related), _) => Ok(invariants::prove_by_z3(job, related, deadline())?),
                (None, Some(prover)) => Ok(invariants::prove(job, prover, deadline())?),
                (None, None) => by_any_method(job),
            }
        })
    });
    Ok(conclusions
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .reduce(Conclusion::and)
        .expect("there is a property"))
}

fn prover_named(key: &str) -> Result<&'static Prover, Diagnostics> {
    PROVERS.into_iter().find(|it| it.key == key).ok_or_else(|| {
        let keys = PROVERS.map(|it| it.key).join(", ");
        Diagnostics::message(format!("there is no prover `{key}`; the provers are {keys}"))
    })
}

/// If all fail, the clauses that the user has written tell best why.
fn by_any_method(job: &Job) -> Result<Conclusion, Halt> {
    let (takes_clauses, has_clauses) =
        (clauses::covers(job), clauses::are_stated(&job.subject.program));
    let share =
        if takes_clauses && has_clauses { table::BEFORE_CLAUSES } else { table::PROVERS_SHARE };
    if !has_clauses {
        job.run.budget.set_timeout(DEFAULT_TIMEOUT);
    }
    let (deadline, tried, mut latest) = (&share.of(job, job.deadline()), Tried::default(), None);
    for &(finder, share) in table::PROVERS {
        let Some(conclusion) = tried.try_once(job, finder, &share.of(job, deadline)) else {
            continue;
        };
        if conclusion.proof().is_some() {
            return Ok(conclusion);
        }
        // Of the later ones, only the induction can name a step.
        if latest.is_none() || matches!(finder, Finder::BuiltIn(it) if it.key == INDUCTION.key) {
            job.run.keep_provisional(&conclusion);
            latest = Some(conclusion);
        }
    }
    let by_clauses = || {
        takes_clauses.then(|| clauses::prove(job).ok())?.filter(|it| it.is_final() || has_clauses)
    };
    let too_slow = || {
        job.conclude(
            Method::new(THREAD_MODULAR.name, None, None),
            Bounds::default(),
            Evidence::Inconclusive("no prover has finished in time".to_owned()),
        )
    };
    Ok(analysis::rule_out_bugs(job, job.deadline())
        .or_else(by_clauses)
        .or(latest)
        .unwrap_or_else(too_slow))
}

/// Checks the invariants of each run again, on the source as it is now. A run without any is made again.
pub fn recheck(saved: Vec<SavedProof>, observer: &dyn Observer) -> Result<Conclusion, Diagnostics> {
    let observer = &WithoutWarnings(observer);
    let conclusions = saved.into_iter().map(
        |SavedProof { input, semantics, method, memory_model_is_named, certificate }| {
            let context = Context::new(input, semantics);
            let named = Options { memory_model_is_named, ..Options::default() };
            let by_boogie = Options { verifier: Some(Verifier::Boogie), ..named.clone() };
            match certificate {
                Some(it) => with_job(context, &named, observer, move |job| {
                    Ok(invariants::confirm(job, &method, it, job.deadline())?)
                }),
                None if method == clauses::METHOD => {
                    with_job(context, &by_boogie, observer, clauses::prove)
                }
                None => super::check_again(context, &named, observer),
            }
        },
    );
    let all = conclusions.collect::<Result<Vec<_>, _>>()?.into_iter();
    let worse = |one: Conclusion, other: Conclusion| {
        if other.bug().is_some() { other } else { one.and(other) }
    };
    all.reduce(worse).ok_or_else(|| Diagnostics::message("the certificate has no proof"))
}

fn with_job(
    context: Context,
    options: &Options,
    observer: &dyn Observer,
    work: impl FnOnce(&Job) -> Result<Conclusion, Halt> + Send + 'static,
) -> Result<Conclusion, Diagnostics> {
    conclude_within_budget(context, options, observer, |context, options, run| {
        let subject = Subject::compile(context, options, None, run)?;
        work(&Job::new(&subject, options, run)?)
    })
}
