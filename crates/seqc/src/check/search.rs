//! One attempt by explicit search.

use seqc_interp::{Budget, Finding as Found, Scheduler};
use seqc_seqtrans::BoundKind;

use super::Job;
use super::raise::{Attempt, Engine};
use crate::options::Limit;
use crate::report::{Bounds, Coverage, Finding, Method, Proof};
use crate::{Diagnostics, Report};

/// How many states a search may keep: when it runs before the solver, beside it, or alone.
pub const STATES_BEFORE: usize = 20_000;
pub const STATES_BESIDE: usize = 500_000;
pub const STATES_ALONE: usize = 2_000_000;

pub struct Search<'a> {
    job: &'a Job<'a>,
    max_states: usize,
}

impl<'a> Search<'a> {
    pub fn new(job: &'a Job<'a>, max_states: usize) -> Search<'a> {
        Search { job, max_states }
    }

    /// The result under no bounds but the user's, if the search comes to one.
    pub fn decide(&self, stop: &dyn Fn() -> bool) -> Option<Report> {
        let bounds = self.job.given_bounds();
        let finding = match self.search(&bounds, stop) {
            Attempt::Final(Finding::Unknown(_)) | Attempt::TooLarge(_) | Attempt::Stopped => {
                return None;
            }
            Attempt::Final(finding) => finding,
            Attempt::Clear { coverage, .. } => Finding::Bounded(coverage),
        };
        Some(self.job.report(Method::Search, bounds, finding))
    }

    fn search(&self, bounds: &Bounds, stop: &dyn Fn() -> bool) -> Attempt {
        let subject = &self.job.subject;
        let program = subject.bounded(&self.job.unwinding_at(bounds));
        let scheduler = match bounds
            .limit
            .map(|it| Limit { value: program.allowance(it.value), ..it })
        {
            None => Scheduler::Any,
            Some(Limit { kind: BoundKind::Rounds, value }) => Scheduler::Rounds(value),
            Some(Limit { kind: BoundKind::Delays, value }) => Scheduler::Delays(value),
            Some(Limit { kind: BoundKind::Contexts, value }) => Scheduler::Contexts(value),
            Some(Limit { kind: BoundKind::Pending, value }) => Scheduler::Pending(value),
            Some(Limit { kind: BoundKind::Nodes, .. }) => {
                let message = "`explore` has no use for --nodes, which only `check` and `translate` take; \
                               its bounds are --rounds, --delays, --contexts and --pending";
                return Attempt::TooLarge(Err(Diagnostics::message(message)));
            }
        };
        let budget = Budget { max_states: self.max_states, should_stop: stop };
        let explored = self.job.stats.timed("explicit search", || {
            seqc_interp::explore(&subject.prepared(&program), scheduler, budget)
        });
        match explored.finding {
            Found::Bug(schedule) => {
                let observer = self.job.clock.observer;
                Attempt::Final(subject.present(schedule, &|| observer.interrupted()))
            }
            Found::Incomplete(gap) => Attempt::Final(Finding::Unknown(format!(
                "the search found no bug, but is not complete: {}",
                subject.describe(&gap)
            ))),
            Found::OutOfBudget if stop() => Attempt::Stopped,
            Found::OutOfBudget => Attempt::TooLarge(Ok(Finding::Unknown(format!(
                "the search reached its limit of {} states",
                self.max_states
            )))),
            Found::Exhausted if !subject.can_fail() => {
                Attempt::Final(Finding::Safe(Proof::NothingCanFail, Coverage::default()))
            }
            Found::Exhausted => {
                let missed = subject.has_assertions() && !explored.reached_assertion;
                let (errors, cuts): (Vec<_>, Vec<_>) =
                    explored.cuts.into_iter().partition(|it| it.kind == seqc_ir::CutKind::Error);
                let coverage = Coverage::new(&program, cuts, [], missed);
                if coverage.cuts.is_empty() && !explored.scheduler_limited {
                    return Attempt::Final(match errors.first().map(|it| it.span) {
                        None => Finding::Safe(Proof::AllStates(explored.states), coverage),
                        place => Finding::Bounded(coverage.with_error_at(place)),
                    });
                }
                Attempt::Clear { coverage, schedules_remain: explored.scheduler_limited }
            }
        }
    }
}

impl Engine for Search<'_> {
    fn method(&self) -> Method {
        Method::Search
    }

    fn attempt(
        &mut self,
        bounds: &Bounds,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Attempt, Diagnostics> {
        Ok(self.search(bounds, stop))
    }
}
