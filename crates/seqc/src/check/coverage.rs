//! The questions that tell how much a "no bug" covers: which places are cut, and is any assertion reached?
//!
//! An execution that shows a yes is cheap to come by: from smaller bounds, or from a few random runs. The
//! verifier is asked about the rest.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use seqc_interp::Survey;
use seqc_ir::{Outcome, Property, Record, Span, Stmt, StmtKind};
use seqc_seqtrans::{BoundKind, Census, Goal, Legend, possible_cuts};

use super::meter::{Stop, within};
use super::solve::{Asked, Bounded};
use crate::report::{Coverage, Finding, Proof};
use crate::verifier::Answer;

/// The questions get this much time, and twice what the verdict took.
const COVERAGE_TIME: Duration = Duration::from_secs(10);
/// The random runs get this many polls.
const SURVEY_POLLS: u64 = 100;

/// What is known of a program at bounds within which it has no bug.
pub struct Inquiry<'a> {
    bounded: Bounded<'a>,
    /// Whether neither the bound on schedules nor that on integers kept the verdict from anything.
    is_complete: bool,
    time: Duration,
    /// The places that may be cut, and those that are.
    open: BTreeSet<seqc_ir::Cut>,
    cuts: BTreeSet<seqc_ir::Cut>,
    rest: Rest,
    /// `None` until it is known. A program without assertions misses none.
    misses_all_assertions: Option<bool>,
    is_surveyed: bool,
}

/// What is known of the loops and procedures that were not found to be cut.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Uncut { int_bits_mattered: bool },
    Undecided,
}

impl<'a> Inquiry<'a> {
    /// `earlier` is about bounds that were no larger, so each of its executions is still one.
    pub fn new(
        bounded: Bounded<'a>,
        is_complete: bool,
        verdict_time: Duration,
        earlier: Option<Inquiry>,
    ) -> Inquiry<'a> {
        let program = &bounded.program;
        let before = earlier.as_ref().map(|it| it.cuts.clone()).filter(|_| {
            earlier.as_ref().is_some_and(|it| {
                it.bounded.bounds.unwind == bounded.bounds.unwind
                    && it.bounded.bounds.loops == bounded.bounds.loops
            })
        });
        let was_reached = earlier.is_some_and(|it| it.misses_all_assertions == Some(false));
        let misses_all_assertions = if was_reached || !bounded.job.subject.has_assertions() {
            Some(false)
        } else {
            // To reach one would have been a bug.
            (!program.any(is_assertion_that_can_hold)).then_some(true)
        };
        Inquiry {
            open: possible_cuts(program),
            cuts: before.unwrap_or_default(),
            bounded,
            is_complete,
            time: COVERAGE_TIME + 2 * verdict_time,
            rest: Rest::Undecided,
            misses_all_assertions,
            is_surveyed: false,
        }
    }

    pub fn coverage(&self) -> Coverage {
        let undecided = self.open.iter().filter(|at| self.lacks_cuts() && !self.cuts.contains(at));
        let misses = self.misses_all_assertions == Some(true);
        Coverage::new(&self.bounded.program, self.cuts.clone(), undecided.copied(), misses)
    }

    pub fn has_questions(&self) -> bool {
        self.lacks_cuts() || self.misses_all_assertions.is_none()
    }

    fn lacks_cuts(&self) -> bool {
        self.rest == Rest::Undecided && self.cuts.len() < self.open.len()
    }

    pub fn find_cuts(&mut self, stop: Stop) {
        let deadline = Instant::now() + self.time;
        let stop = &|| stop() || Instant::now() > deadline;
        self.survey(stop);
        while self.lacks_cuts() && self.may_ask(stop) {
            let Ok(Asked {
                answer: Answer::Given { outcome, int_bits_mattered, .. }, legend, ..
            }) = self.bounded.ask(&Goal::Cuts(&self.cuts), stop)
            else {
                return;
            };
            let cut = match outcome {
                Outcome::Holds => return self.rest = Rest::Uncut { int_bits_mattered },
                Outcome::Fails(records) => self.place_of_cut(&legend, &records),
                Outcome::Unknown(_) => None,
            };
            if !cut.is_some_and(|cut| self.cuts.insert(cut)) {
                return;
            }
        }
    }

    pub fn conclude(&mut self, stop: Stop) -> Finding {
        let deadline = Instant::now() + self.time;
        let stop = &|| stop() || Instant::now() > deadline;
        self.survey(stop);
        let mut may_be_reached_later = false;
        if self.misses_all_assertions.is_none()
            && self.may_ask(stop)
            && let Ok(Asked { answer: Answer::Given { outcome, .. }, is_for_any_schedule, .. }) =
                self.bounded.ask(&Goal::Assertions, stop)
        {
            self.misses_all_assertions = Some(outcome == Outcome::Holds);
            may_be_reached_later = !is_for_any_schedule;
        }
        self.find_cuts(stop);

        let is_uncut = self.open.is_empty()
            || self.cuts.is_empty() && self.rest == Rest::Uncut { int_bits_mattered: false };
        let mut coverage = self.coverage();
        if !is_uncut || !self.is_complete || Census::has_arbitrary_tasks(&self.bounded.program) {
            return Finding::Bounded(coverage);
        }
        match self.rule_out_errors(stop) {
            Ok(()) => {
                coverage.misses_all_assertions &= !may_be_reached_later;
                Finding::Safe(Proof::BoundsCoverAll, coverage)
            }
            Err(place) => Finding::Bounded(coverage.with_error_at(place)),
        }
    }

    /// Succeeds if no execution ends in a run-time error that is not looked for. Otherwise gives its place, if known.
    fn rule_out_errors(&self, stop: Stop) -> Result<(), Option<Span>> {
        if !self.bounded.job.subject.ignores_errors() {
            return Ok(());
        }
        let Asked { answer, legend, is_for_any_schedule } =
            self.bounded.ask(&Goal::Errors, stop).map_err(|_| None)?;
        match answer {
            Answer::Given { outcome: Outcome::Holds, int_bits_mattered: false, .. }
                if is_for_any_schedule =>
            {
                Ok(())
            }
            Answer::Given { outcome: Outcome::Fails(records), .. } => {
                Err(self.place_of_cut(&legend, &records).map(|cut| cut.span))
            }
            _ => Err(None),
        }
    }

    fn place_of_cut(&self, legend: &Legend, records: &[Record]) -> Option<seqc_ir::Cut> {
        legend.decode(self.bounded.scheme, records).ok()?.cut
    }

    /// Each question divides the schedules in its own way, so a part's answer would be about another part.
    fn may_ask(&self, stop: Stop) -> bool {
        self.bounded.bounds.part.is_none() && !stop()
    }

    /// Random runs keep to a number of rounds, but not to other bounds on schedules, nor to one on integers.
    fn survey(&mut self, stop: Stop) {
        let Bounded { job, program, limit, bounds, .. } = &self.bounded;
        let applies = limit.kind == BoundKind::Rounds && bounds.int_bits.is_none();
        if !applies || !self.has_questions() || std::mem::replace(&mut self.is_surveyed, true) {
            return;
        }
        let is_enough = |seen: &Survey| {
            (seen.reached_assertion || self.misses_all_assertions.is_some())
                && self.open.iter().all(|at| self.cuts.contains(at) || seen.cuts.contains(at))
        };
        let (program, stop) = (&job.subject.prepared(program), within(SURVEY_POLLS, stop));
        let seen = seqc_interp::survey(program, limit.value, &is_enough, &stop);
        self.cuts.extend(self.open.iter().filter(|at| seen.cuts.contains(at)));
        if seen.reached_assertion {
            self.misses_all_assertions = Some(false);
        }
    }
}

fn is_assertion_that_can_hold(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Assert(cond, claim)
        if claim.property() == Some(Property::Assert) && cond.as_bool() != Some(false))
}
