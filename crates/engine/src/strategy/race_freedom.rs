//! A program with no race and no mutual exclusion does the same under every schedule. So it is deterministic, and one
//! depth-first run decides its other properties too.

use std::sync::OnceLock;

use seqc_ir::Property;
use seqc_search::SerialRun;
use seqc_seqtrans::{DEPTH_FIRST, Scheme};

use super::UnwindBounds;
use crate::deadline::Deadline;
use crate::job::Job;
use crate::methods::instance::Instance;
use crate::methods::solver::Solver;
use crate::methods::{Attempt, BoundedMethod, serial};
use crate::subject::Subject;
use crate::{Argument, Bounds, Conclusion, Coverage, Evidence};

/// Whether the program has a `finish` or a future with a result. Under `determinism` every program has.
fn is_structured(job: &Job) -> bool {
    !job.subject.program.structure.state.is_empty()
}

/// The scheme `depth-first`, if races are checked in such a program and the user has asked for no other.
pub fn scheme_for(job: &Job) -> Option<&'static Scheme> {
    let is_open =
        job.options.scheme.is_none() && job.given.schedule.is_none() && job.given.part.is_none();
    let suits = is_open && is_structured(job) && (DEPTH_FIRST.admit)(&job.subject.program).is_ok();
    suits.then_some(&DEPTH_FIRST)
}

/// Whether a [`RaceFreedom`] may succeed.
pub fn is_worth_a_try(job: &Job) -> bool {
    (is_structured(job) || job.subject.has_openmp())
        && !job.subject.program.spec.checks(Property::Nontermination)
}

/// The attempts at one run. Unless they are about the job's own program, they give no bug: a race need not be one here, a failed
/// assertion may need a switch point that only `race` adds, and OpenMP as tasks has more executions than a team.
#[derive(Default)]
pub struct RaceFreedom {
    /// The program for them, if the scheme admits it.
    subject: OnceLock<Option<Subject>>,
    /// Of a concrete run that was not stopped.
    outcome: OnceLock<SerialRun>,
}

impl RaceFreedom {
    fn subject<'a>(&'a self, job: &Job<'a>) -> Option<&'a Subject> {
        let is_admitted = |it: &Subject| (DEPTH_FIRST.admit)(&it.program).is_ok();
        if is_structured(job) && is_admitted(job.subject) {
            return Some(job.subject);
        }
        self.subject
            .get_or_init(|| job.subject.for_one_run(job.run).ok().filter(is_admitted))
            .as_ref()
    }

    /// By the interpreter. Even `bounded` ends the check: the run leaves out only what the models do, for every method.
    pub fn run(&self, job: &Job, deadline: &Deadline) -> Option<Conclusion> {
        let subject = self.subject(job).filter(|_| self.outcome.get().is_none())?;
        let outcome = serial::run(job, subject, deadline);
        let is_own = std::ptr::eq(subject, job.subject);
        let conclusion = match outcome {
            SerialRun::Clear(ref reached) => Some(serial::conclude(job, reached)),
            SerialRun::Fails if is_own => serial::confirm(job, None, deadline),
            SerialRun::MayRace(access) if is_own => serial::confirm(job, Some(access), deadline),
            _ => None,
        };
        if !deadline.has_passed() {
            _ = self.outcome.set(outcome);
        }
        conclusion
    }

    /// By the scheme and a verifier. OpenMP's loops are long, so it is asked only where that adds something.
    pub fn prove(&self, job: &Job, deadline: &Deadline) -> Option<Conclusion> {
        let adds = is_structured(job) || self.outcome.get() == Some(&SerialRun::NeedsInput);
        let subject = self.subject(job).filter(|_| adds)?;
        let coverage = cover_all(&Job::new(subject, job.options, job.run).ok()?, deadline)?;
        let evidence = Evidence::NoFailure(Coverage { argument: Argument::RaceFree, ..coverage });
        Some(job.conclude(Instance::method(job, &DEPTH_FIRST), Bounds::default(), evidence))
            .filter(Conclusion::is_final)
    }
}

/// Raises the unwinding bounds until none cuts an execution. Unlike deepening, it leaves no provisional result, which
/// would be about other properties.
fn cover_all(job: &Job, deadline: &Deadline) -> Option<Coverage> {
    let program = job.bounded(&job.unwinding, deadline).ok()?;
    let mut unwinding = job.open_place(&program).map(|_| UnwindBounds::least(job, &program));
    let (given, mut solver) = (
        Bounds { int_bits: job.int_bits(true), ..job.given.clone() },
        Solver::new(job, &DEPTH_FIRST),
    );
    loop {
        let bounds = unwinding.as_ref().map_or(given.clone(), |it| it.added_to(given.clone()));
        match solver.attempt(&bounds, deadline).ok()? {
            Attempt::Final(Evidence::NoFailure(coverage)) => return Some(coverage),
            Attempt::Clear { .. } => {}
            Attempt::Final(_) | Attempt::TooLarge(_) => return None,
        }
        let cuts = solver.find_cuts(deadline)?.cuts;
        if cuts.is_empty() {
            return solver.final_coverage(deadline);
        }
        unwinding.as_mut()?.raise(&cuts).then_some(())?;
    }
}
