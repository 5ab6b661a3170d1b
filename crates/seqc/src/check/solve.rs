//! One attempt by sequentialization.

use std::collections::BTreeSet;
use std::time::Instant;

use seqc_ir::{Diagnostic, Outcome, Program};
use seqc_seqtrans::{
    BoundKind, Census, Goal, Legend, Scheme, Translation, Tuning, possible_cuts, sequentialize,
};

use super::Job;
use super::coverage::Inquiry;
use super::meter::Stop;
use super::raise::{Attempt, Engine};
use crate::Diagnostics;
use crate::options::{Limit, name_of};
use crate::report::{Bounds, Coverage, Finding, Method, Proof};
use crate::verifier::Answer;

pub struct Solver<'a> {
    job: &'a Job<'a>,
    scheme: &'static Scheme,
    /// About the latest bounds without a bug.
    inquiry: Option<Inquiry<'a>>,
}

/// The program at one set of bounds.
pub struct Bounded<'a> {
    pub job: &'a Job<'a>,
    pub scheme: &'static Scheme,
    pub program: Program,
    pub limit: Limit,
    pub bounds: Bounds,
}

pub enum Failed {
    ToUnroll(Diagnostic),
    ToExpress(Diagnostic),
}

pub struct Asked {
    pub answer: Answer,
    pub legend: Legend,
    /// Whether no larger bound on schedules could change the answer.
    pub is_for_any_schedule: bool,
}

impl Bounded<'_> {
    pub fn ask(&self, goal: &Goal, stop: Stop) -> Result<Asked, Failed> {
        let Translation { program, legend, enough, work } =
            self.translate(goal, stop).map_err(Failed::ToUnroll)?;
        let Job { subject, session, clock, stats, .. } = self.job;
        stats.translation(&self.bounds, goal, &work);
        let started = Instant::now();
        // A hurried translation may be of another part of the schedules.
        let answer = if stop() {
            Ok(Answer::Stopped)
        } else {
            session.ask(&program, subject.sources(), clock.observer, stop)
        };
        let answer = answer.map_err(Failed::ToExpress)?;
        stats.verification(
            started.elapsed(),
            if let Answer::Given { size, .. } = answer { size } else { None },
        );
        Ok(Asked { answer, legend, is_for_any_schedule: self.reaches(enough) })
    }

    fn translate(&self, goal: &Goal, stop: Stop) -> Result<Translation, Diagnostic> {
        let Bounded { job, scheme, program, limit, bounds, .. } = self;
        sequentialize(
            program.clone(),
            scheme,
            limit.value,
            bounds.int_bits,
            goal,
            Tuning { hurry: stop, ..job.tuning },
        )
    }

    /// Whether the bound on schedules is at least what the passes have found to be enough, or allows all.
    fn reaches(&self, enough: Option<u32>) -> bool {
        enough.is_some_and(|enough| self.limit.value >= enough) || self.covers_all_schedules()
    }

    /// A round or a context for each segment allows any order, and so does delaying every other task before each.
    fn covers_all_schedules(&self) -> bool {
        let Census { tasks, segments } = Census::of(&self.program);
        let enough = match self.limit.kind {
            BoundKind::Rounds | BoundKind::Contexts => segments,
            BoundKind::Delays => segments.saturating_mul(tasks),
            BoundKind::Nodes => segments.saturating_mul(3),
            BoundKind::Pending if segments == tasks => tasks - 1,
            // A task that is left for another resumes only after that one is done.
            BoundKind::Pending => u32::MAX,
        };
        tasks == 1 || self.limit.value >= enough
    }

    /// Whether a larger bound on schedules would lead to no further cut.
    fn meets_all_cuts(&self, stop: Stop) -> bool {
        let suffices =
            |goal: &Goal| self.translate(goal, stop).is_ok_and(|it| self.reaches(it.enough));
        self.covers_all_schedules()
            || (possible_cuts(&self.program).is_empty() || suffices(&Goal::Cuts(&BTreeSet::new())))
                && (!self.job.subject.ignores_errors() || suffices(&Goal::Errors))
    }

    /// A larger pool then allows nothing more, though some schedules fit no stack.
    fn pool_holds_all(&self) -> bool {
        self.limit.kind == BoundKind::Pending
            && self.limit.value >= Census::of(&self.program).tasks - 1
    }
}

impl<'a> Solver<'a> {
    pub fn new(job: &'a Job<'a>, scheme: &'static Scheme) -> Solver<'a> {
        Solver { job, scheme, inquiry: None }
    }
}

impl Engine for Solver<'_> {
    fn method(&self) -> Method {
        Method::Translation {
            scheme: self.scheme.name.to_owned(),
            verifier: name_of(&self.job.session.verifier),
        }
    }

    fn attempt(&mut self, bounds: &Bounds, stop: Stop) -> Result<Attempt, Diagnostics> {
        let Solver { job, scheme, .. } = *self;
        let (subject, started) = (&job.subject, Instant::now());
        let mut unwinding = job.unwinding_at(bounds);
        // With no bound in force nothing depends on this one, but a scheme needs it set.
        unwinding.depth.get_or_insert(1);
        let limit = bounds.limit.unwrap_or(Limit::least(scheme.bound));
        let (program, bounds) = (subject.bounded(&unwinding), bounds.clone());
        let bounded = Bounded { job, scheme, program, limit, bounds };

        let Asked { answer, legend, is_for_any_schedule } =
            match bounded.ask(&Goal::Bugs(&subject.properties), stop) {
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
                let interrupted = || job.clock.observer.interrupted();
                Attempt::Final(
                    job.stats.timed("replay", || {
                        subject.confirm(scheme, &legend, &records, &interrupted)
                    }),
                )
            }
            Answer::Given { outcome: Outcome::Holds, .. } if !subject.can_fail() => {
                Attempt::Final(Finding::Safe(Proof::NothingCanFail, Coverage::default()))
            }
            Answer::Given { outcome: Outcome::Holds, int_bits_mattered, .. } => {
                let has_all_schedules = is_for_any_schedule && bounded.meets_all_cuts(stop);
                let schedules_remain = !has_all_schedules && !bounded.pool_holds_all();
                let is_complete = has_all_schedules && !int_bits_mattered;
                let inquiry =
                    Inquiry::new(bounded, is_complete, started.elapsed(), self.inquiry.take());
                Attempt::Clear {
                    coverage: self.inquiry.insert(inquiry).coverage(),
                    schedules_remain,
                }
            }
        })
    }

    fn has_questions(&self) -> bool {
        self.inquiry.as_ref().is_some_and(Inquiry::has_questions)
    }

    fn find_cuts(&mut self, stop: Stop) -> Option<Coverage> {
        let inquiry = self.inquiry.as_mut()?;
        inquiry.find_cuts(stop);
        Some(inquiry.coverage())
    }

    fn conclude(&mut self, stop: Stop) -> Option<Finding> {
        Some(self.inquiry.as_mut()?.conclude(stop))
    }
}
