//! One attempt by sequentialization, and the questions that tell how much a "no bug" covers.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use seqc_ir::{Diagnostic, Outcome, Program, Span};
use seqc_seqtrans::{BoundKind, Census, Goal, Legend, Scheme, open_places, sequentialize};

use super::Job;
use super::raise::{Attempt, Engine};
use crate::options::{Limit, name_of};
use crate::report::{Bounds, Coverage, Finding, Method, Proof};
use crate::verifier::Answer;
use crate::{Diagnostics, Verifier};

/// The questions about coverage get this much time, and twice what the verdict took.
const COVERAGE_TIME: Duration = Duration::from_secs(10);

type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Solver<'a> {
    job: &'a Job<'a>,
    scheme: &'static Scheme,
    verifier: Verifier,
    /// Once it is true, it is for all larger bounds.
    reached_assertion: bool,
}

/// The program at one set of bounds.
struct Bounded {
    program: Program,
    limit: Limit,
    int_bits: Option<u8>,
}

enum Failed {
    ToUnroll(Diagnostic),
    ToExpress(Diagnostic),
}

impl<'a> Solver<'a> {
    pub fn new(job: &'a Job<'a>, scheme: &'static Scheme, verifier: Verifier) -> Solver<'a> {
        Solver { job, scheme, verifier, reached_assertion: false }
    }

    fn ask(&self, bounded: &Bounded, goal: &Goal, stop: Stop) -> Result<(Answer, Legend), Failed> {
        let translation = sequentialize(
            bounded.program.clone(),
            self.scheme,
            bounded.limit.value,
            bounded.int_bits,
            goal,
        )
        .map_err(Failed::ToUnroll)?;
        let (sources, int_bits) = (self.job.subject.sources(), self.job.options.int_bits());
        let answer = self.verifier.ask(&translation.program, sources, int_bits, stop);
        Ok((answer.map_err(Failed::ToExpress)?, translation.legend))
    }

    /// The places where some execution is cut, and whether those are known to be all.
    fn find_cuts(&self, bounded: &Bounded, open: &[Span], stop: Stop) -> (BTreeSet<Span>, Rest) {
        let mut cuts = BTreeSet::new();
        while cuts.len() < open.len() {
            let Ok((Answer::Given { outcome, int_bits_mattered }, legend)) =
                self.ask(bounded, &Goal::Cuts(&cuts), stop)
            else {
                return (cuts, Rest::Undecided);
            };
            let cut = match outcome {
                Outcome::Holds => return (cuts, Rest::Uncut { int_bits_mattered }),
                Outcome::Fails(records) => {
                    legend.decode(self.scheme, &records).ok().and_then(|found| found.cut)
                }
                Outcome::Unknown(_) => None,
            };
            if !cut.is_some_and(|cut| cuts.insert(cut)) {
                return (cuts, Rest::Undecided);
            }
        }
        (cuts, Rest::Uncut { int_bits_mattered: false })
    }

    fn misses_all_assertions(&mut self, bounded: &Bounded, stop: Stop) -> bool {
        let subject = &self.job.subject;
        if self.reached_assertion || !subject.has_assertions() {
            return false;
        }
        let Ok((Answer::Given { outcome, .. }, _)) = self.ask(bounded, &Goal::Assertions, stop)
        else {
            return false;
        };
        self.reached_assertion = matches!(outcome, Outcome::Fails(_));
        outcome == Outcome::Holds
    }

    fn measure(&mut self, bounded: &Bounded, int_bits_mattered: bool, stop: Stop) -> Attempt {
        let program = &bounded.program;
        if !self.job.subject.can_fail() {
            return Attempt::Final(Finding::Safe(Proof::NothingCanFail, Coverage::default()));
        }
        let misses_all_assertions = self.misses_all_assertions(bounded, stop);
        let open = open_places(program);
        let (cuts, rest) = self.find_cuts(bounded, &open, stop);
        let undecided =
            open.into_iter().filter(|place| rest == Rest::Undecided && !cuts.contains(place));
        let coverage =
            Coverage::new(program, cuts.iter().copied(), undecided, misses_all_assertions);

        let schedules_remain = !covers_all_schedules(bounded);
        let is_complete = cuts.is_empty() && rest == Rest::Uncut { int_bits_mattered: false };
        let values_remain = int_bits_mattered || Census::has_arbitrary_tasks(program);
        if is_complete && !schedules_remain && !values_remain {
            return Attempt::Final(Finding::Safe(Proof::BoundsCoverAll, coverage));
        }
        Attempt::Clear { coverage, schedules_remain }
    }
}

/// What is known of the loops and procedures that were not found to be cut.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Uncut { int_bits_mattered: bool },
    Undecided,
}

impl Engine for Solver<'_> {
    fn method(&self) -> Method {
        Method::Translation {
            scheme: self.scheme.name.to_owned(),
            verifier: name_of(&self.verifier),
        }
    }

    fn attempt(&mut self, bounds: &Bounds, stop: Stop) -> Result<Attempt, Diagnostics> {
        let (subject, started) = (&self.job.subject, Instant::now());
        let mut unwinding = self.job.unwinding_at(bounds);
        // With no bound in force nothing depends on this one, but a scheme needs it set.
        unwinding.depth.get_or_insert(1);
        let limit = bounds.limit.unwrap_or(Limit::least(self.scheme.bound));
        let bounded =
            Bounded { program: subject.bounded(&unwinding), limit, int_bits: bounds.int_bits };

        let (answer, legend) = match self.ask(&bounded, &Goal::Bugs(&subject.properties), stop) {
            Ok(asked) => asked,
            Err(Failed::ToUnroll(error)) => {
                return Ok(Attempt::TooLarge(Err(subject.error(error))));
            }
            Err(Failed::ToExpress(error)) => return Err(subject.error(error)),
        };
        Ok(match answer {
            Answer::Stopped => Attempt::Stopped,
            Answer::TooLarge(reason) => Attempt::TooLarge(Err(Diagnostics::message(reason))),
            Answer::Given { outcome: Outcome::Unknown(reason), .. } => {
                Attempt::Final(Finding::Unknown(reason))
            }
            // A bug that is in hand is replayed even if time has just run out.
            Answer::Given { outcome: Outcome::Fails(records), .. } => {
                Attempt::Final(subject.confirm(self.scheme, &legend, &records, &|| {
                    self.job.clock.observer.interrupted()
                }))
            }
            Answer::Given { outcome: Outcome::Holds, int_bits_mattered } => {
                let deadline = Instant::now() + COVERAGE_TIME + 2 * started.elapsed();
                self.measure(&bounded, int_bits_mattered, &|| stop() || Instant::now() > deadline)
            }
        })
    }
}

/// A round or a context for each segment allows any order, and so does delaying every other task before each.
fn covers_all_schedules(Bounded { program, limit, .. }: &Bounded) -> bool {
    let Census { tasks, segments } = Census::of(program);
    let enough = match limit.kind {
        BoundKind::Rounds | BoundKind::Contexts => segments,
        BoundKind::Delays => segments.saturating_mul(tasks),
        BoundKind::Nodes => segments.saturating_mul(3),
        BoundKind::Pending if segments == tasks => tasks - 1,
        // A task that is left for another resumes only after that one is done.
        BoundKind::Pending => u32::MAX,
    };
    tasks == 1 || limit.value >= enough
}
