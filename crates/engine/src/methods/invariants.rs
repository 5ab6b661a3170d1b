//! Proofs by invariants that a prover finds. No such proof counts until the checker has accepted it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use seqc_backend_horn::{Solution, is_installed, solve};
use seqc_ir::{Cancelled, Cut, CutKind};
use seqc_proof::{Certificate, Gap, Hazard, RELATED, System, Unsupported};
use seqc_provers::{Failure, Impasse, Proof, Prover, Rule, describe};
use seqc_search::{Reached, Scheduler, survey};
use seqc_verifier::Query;

use super::analysis::for_all_executions;
use crate::deadline::Deadline;
use crate::job::Job;
use crate::{Argument, Bounds, CheckedProof, Conclusion, Evidence, Method};

/// The work of the random runs that look for a run-time error: a few hundredths of a second.
const ERROR_POLLS: u64 = 1_000;

/// What finds invariants.
#[derive(Clone, Copy)]
pub enum Finder {
    BuiltIn(&'static Prover),
    Z3,
}

/// The finders that have been tried on one job, and have not run out of time.
#[derive(Default)]
pub struct Tried(Mutex<BTreeSet<&'static str>>);

impl Tried {
    /// `None` if time runs out, or if there is no use in trying.
    pub fn try_once(&self, job: &Job, finder: Finder, deadline: &Deadline) -> Option<Conclusion> {
        let tried = || self.0.lock().expect("no holder panics");
        let key = if let Finder::BuiltIn(prover) = finder { prover.key } else { BY_HORN_CLAUSES };
        let conclusion = match finder {
            _ if tried().contains(key) => return None,
            Finder::BuiltIn(prover) => prove(job, prover, deadline),
            Finder::Z3 if is_installed() => prove_by_z3(job, RELATED, deadline),
            Finder::Z3 => return None,
        };
        conclusion.ok().inspect(|_| _ = tried().insert(key))
    }
}

/// As a rule `safe`, or else `unknown` with where the prover could not go on.
pub fn prove(job: &Job, prover: &Prover, deadline: &Deadline) -> Result<Conclusion, Cancelled> {
    let search =
        || match (prover.prove)(system(job, RELATED).map_err(Evidence::Inconclusive)?, &|span| {
            job.subject.context.place(span)
        }) {
            Ok(proof) => Ok(proof),
            Err(Failure::Impasse(impasse)) => Err(Evidence::Impasse(Box::new(impasse))),
            Err(Failure::Unsupported(Unsupported(reason))) => {
                Err(Evidence::Inconclusive(reason.to_owned()))
            }
        };
    match job.run.timed(prover.name, || deadline.guard(search))? {
        Ok(Proof { method, certificate }) => confirm(job, method, certificate, deadline),
        Err(evidence) => {
            Ok(job.conclude(Method::new(prover.name, None, None), Bounds::default(), evidence))
        }
    }
}

/// What source maps call the clauses of [`horn_clauses`].
pub const RELATIONAL: &str = "relational";
pub const BY_HORN_CLAUSES: &str = "Horn clauses";

/// Has Z3 look for an invariant about `related` threads.
pub fn prove_by_z3(
    job: &Job,
    related: usize,
    deadline: &Deadline,
) -> Result<Conclusion, Cancelled> {
    let search = |query: &Query| {
        let system = system(job, related)?;
        let rule = Rule::new(&system, related);
        match solve(&rule.clauses, query).map_err(|error| error.message)? {
            Solution::Sat(model) => rule
                .certificate(&model, &|span| job.subject.context.place(span))
                .ok_or("the checker cannot read the invariant that Z3 has found".to_owned()),
            Solution::Unsat => Err(NO_INVARIANT.to_owned()),
            Solution::Unknown(reason) => Err(reason),
            Solution::Stopped => seqc_ir::cancel(),
        }
    };
    match job.run.timed(BY_HORN_CLAUSES, || job.ask(deadline, search))? {
        Ok(certificate) => confirm(job, BY_HORN_CLAUSES, certificate, deadline),
        Err(reason) => Ok(job.conclude(
            Method::new(BY_HORN_CLAUSES, None, None),
            Bounds::default(),
            Evidence::Inconclusive(reason),
        )),
    }
}

pub const NO_INVARIANT: &str =
    "no invariant about so few threads is a proof: there is a bug, or --relate needs more";

/// The same question, in SMT-LIB.
pub fn horn_clauses(job: &Job, related: usize) -> Result<String, String> {
    Ok(Rule::new(&system(job, related)?, related).clauses.to_smtlib())
}

/// The checker starts from the program again, so a prover cannot have changed what it sees.
pub fn confirm(
    job: &Job,
    method: &str,
    mut certificate: Certificate,
    deadline: &Deadline,
) -> Result<Conclusion, Cancelled> {
    let evidence =
        match job.run.timed("checker", || deadline.guard(|| check(job, &mut certificate)))? {
            Ok(Err(impasse)) => Evidence::Impasse(Box::new(impasse)),
            Ok(Ok(System { ignored, trusts_provenance, .. })) => {
                let errors = errors_seen(job, &ignored, deadline)?;
                let proof = Arc::new(CheckedProof { certificate, ignored, trusts_provenance });
                let mut evidence = for_all_executions(job, Argument::Invariants(proof), deadline);
                if let Evidence::NoFailure(coverage) = &mut evidence {
                    coverage.add_cuts(&errors);
                }
                evidence
            }
            Err(reason) => Evidence::Inconclusive(reason),
        };
    Ok(job.conclude(Method::new(method, None, None), Bounds::default(), evidence))
}

/// A proof may assume that there is no run-time error, but not against the evidence: the bug may lie past one.
fn errors_seen(
    job: &Job,
    ignored: &BTreeSet<Cut>,
    deadline: &Deadline,
) -> Result<BTreeSet<Cut>, Cancelled> {
    let is_error = |cut: &Cut| cut.kind == CutKind::Error;
    if !ignored.iter().any(is_error) {
        return Ok(BTreeSet::new());
    }
    let (is_enough, briefly) =
        (|seen: &Reached| seen.cuts.iter().any(is_error), deadline.after_polls(ERROR_POLLS));
    let seen = deadline
        .guard(|| survey(&job.subject.program, Scheduler::Any, &is_enough, &|| briefly.poll()))?;
    if deadline.has_passed() {
        Err(Cancelled)
    } else {
        Ok(seen.cuts.into_iter().filter(is_error).collect())
    }
}

fn system(job: &Job, related: usize) -> Result<System, String> {
    let (context, mut program) = (&job.subject.context, job.subject.narrated.clone());
    if let Some((span, name)) = context.assumptions.opaque.first() {
        return Err(format!(
            "no proof covers `{name}`, called at {}, which has no body",
            context.place(*span)
        ));
    }
    if let Some(&span) = context.assumptions.weak_orders.first() {
        return Err(format!(
            "no proof covers the weak memory order at {}; --memory-model sc ignores it",
            context.place(span)
        ));
    }
    seqc_seqtrans::count_trips(&mut program.program);
    System::new(&program, related).map_err(|Unsupported(reason)| reason.to_owned())
}

/// Gives the system that is proved. Each invariant gets the text of what is checked.
fn check(
    job: &Job,
    Certificate { related, counting, ranks, pace, invariants }: &mut Certificate,
) -> Result<Result<System, Impasse>, String> {
    let (mut system, misfit) = (system(job, *related)?, "the invariants are of another program");
    counting.apply_to(&mut system).then_some(()).ok_or(misfit)?;
    if let Some(pace) = pace {
        system = system.in_lockstep(pace).map_err(|_| misfit)?;
    }
    let terms = invariants
        .iter()
        .map(|it| it.formula.as_term(&system))
        .collect::<Option<Vec<_>>>()
        .ok_or(misfit)?;
    for (invariant, &term) in invariants.iter_mut().zip(&terms) {
        invariant.text = describe(term, &system, &|span| job.subject.context.place(span));
    }
    let at = |span: Option<_>| {
        span.map(|it| format!(" at {}", job.subject.context.place(it))).unwrap_or_default()
    };
    let flaw = match seqc_proof::check(&system, &terms, ranks) {
        Ok(()) => return Ok(Ok(system)),
        // No prover has claimed more.
        Err(Gap::Allowed(Hazard { claim, span, .. })) if pace.is_some() => {
            return Ok(Err(Impasse { claim, span, lemma: None }));
        }
        Err(Gap::Malformed(_)) => return Err(misfit.to_owned()),
        Err(Gap::Initial(it)) => format!("`{}` does not hold at the start", invariants[it].text),
        Err(Gap::Broken(it, step)) => {
            let from = &system.locations[system.steps[step].from as usize];
            format!("the step{} breaks `{}`", at(from.span), invariants[it].text)
        }
        Err(Gap::Allowed(hazard)) => format!("they allow a failure{}", at(hazard.span)),
    };
    Err(format!("the checker rejects the invariants: {flaw}"))
}
