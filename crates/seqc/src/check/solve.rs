//! One attempt by sequentialization.

use std::time::Instant;

use seqc_ir::{Diagnostic, Outcome, Program};
use seqc_seqtrans::{BoundKind, Census, Goal, Legend, Scheme, sequentialize};

use super::Job;
use super::coverage::Inquiry;
use super::meter::Stop;
use super::raise::{Attempt, Engine};
use crate::options::{Limit, name_of};
use crate::report::{Bounds, Coverage, Finding, Method, Proof};
use crate::verifier::Answer;
use crate::{Diagnostics, Verifier};

pub struct Solver<'a> {
    job: &'a Job<'a>,
    scheme: &'static Scheme,
    verifier: Verifier,
    /// About the latest bounds without a bug.
    inquiry: Option<Inquiry<'a>>,
}

/// The program at one set of bounds, and who decides it.
pub struct Bounded<'a> {
    pub job: &'a Job<'a>,
    pub scheme: &'static Scheme,
    verifier: Verifier,
    pub program: Program,
    pub limit: Limit,
    pub int_bits: Option<u8>,
}

pub enum Failed {
    ToUnroll(Diagnostic),
    ToExpress(Diagnostic),
}

impl Bounded<'_> {
    pub fn ask(&self, goal: &Goal, stop: Stop) -> Result<(Answer, Legend), Failed> {
        let translation =
            sequentialize(self.program.clone(), self.scheme, self.limit.value, self.int_bits, goal)
                .map_err(Failed::ToUnroll)?;
        let (sources, int_bits) = (self.job.subject.sources(), self.job.options.int_bits());
        let answer = self.verifier.ask(&translation.program, sources, int_bits, stop);
        Ok((answer.map_err(Failed::ToExpress)?, translation.legend))
    }
}

impl<'a> Solver<'a> {
    pub fn new(job: &'a Job<'a>, scheme: &'static Scheme, verifier: Verifier) -> Solver<'a> {
        Solver { job, scheme, verifier, inquiry: None }
    }
}

impl Engine for Solver<'_> {
    fn method(&self) -> Method {
        Method::Translation {
            scheme: self.scheme.name.to_owned(),
            verifier: name_of(&self.verifier),
        }
    }

    fn attempt(&mut self, bounds: &Bounds, stop: Stop) -> Result<Attempt, Diagnostics> {
        let Solver { job, scheme, verifier, .. } = *self;
        let (subject, started) = (&job.subject, Instant::now());
        let mut unwinding = job.unwinding_at(bounds);
        // With no bound in force nothing depends on this one, but a scheme needs it set.
        unwinding.depth.get_or_insert(1);
        let limit = bounds.limit.unwrap_or(Limit::least(scheme.bound));
        let (program, int_bits) = (subject.bounded(&unwinding), bounds.int_bits);
        let bounded = Bounded { job, scheme, verifier, program, limit, int_bits };

        let (answer, legend) = match bounded.ask(&Goal::Bugs(&subject.properties), stop) {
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
            Answer::Given { outcome: Outcome::Holds, .. } if !subject.can_fail() => {
                Attempt::Final(Finding::Safe(Proof::NothingCanFail, Coverage::default()))
            }
            Answer::Given { outcome: Outcome::Holds, int_bits_mattered } => {
                let schedules_remain = !covers_all_schedules(&bounded) && !pool_holds_all(&bounded);
                let earlier = self.inquiry.take();
                let inquiry = Inquiry::new(bounded, int_bits_mattered, started.elapsed(), earlier);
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

/// A round or a context for each segment allows any order, and so does delaying every other task before each.
pub fn covers_all_schedules(Bounded { program, limit, .. }: &Bounded) -> bool {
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

/// A larger pool then allows nothing more, though some schedules fit no stack.
fn pool_holds_all(Bounded { program, limit, .. }: &Bounded) -> bool {
    limit.kind == BoundKind::Pending && limit.value >= Census::of(program).tasks - 1
}
