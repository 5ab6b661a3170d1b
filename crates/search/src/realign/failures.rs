//! Tells whether a run fails, and how much that resembles the stored failure.

use std::cmp::Reverse;
use std::ops::ControlFlow::{self, Break, Continue};

use seqc_interp::{Ending, Schedule, play};
use seqc_ir::{Claim, Property, Span};

use super::Likeness;
use super::run::{Cost, Run};
use super::search::Search;

pub struct Found {
    pub schedule: Schedule,
    pub likeness: Likeness,
    cost: Cost,
}

impl Search<'_> {
    pub fn look_for_deadlock(&mut self, run: &Run) -> ControlFlow<()> {
        let Ok(Some(waits)) = self.machine.deadlock(&run.state) else { return Continue(()) };
        let machine = self.machine;
        self.note(
            run,
            Claim::NoDeadlock,
            waits.iter().map(|(task, _)| machine.span(&run.state, *task)),
        )
    }

    /// A replay stops where a cycle closes, so the longest run of the last context stands for all the shorter ones.
    pub fn look_for_lasso(&mut self, run: &Run) -> ControlFlow<()> {
        if !self.is_last_context() || !self.machine.program.spec.checks(Property::Nontermination) {
            return Continue(());
        }
        let Schedule { segments } = self.log.schedule(run);
        let Ok((played, Ending::Lasso(_))) =
            play(self.machine, &segments, self.should_stop, |_, _| {})
        else {
            return Continue(());
        };
        let schedule = played.schedule_so_far(segments);
        self.best = Some(Found { schedule, likeness: Likeness::Same, cost: run.cost });
        Break(())
    }

    /// Takes note that a run fails in these places, and breaks if that is the stored failure.
    pub fn note(
        &mut self,
        run: &Run,
        claim: Claim,
        places: impl IntoIterator<Item = Span>,
    ) -> ControlFlow<()> {
        let likeness = match self.sketch.failure {
            None if self.is_last_context() => Likeness::Same,
            Some(stored) if claim.property() == Some(stored.property) => {
                if places.into_iter().any(stored.is_at) {
                    Likeness::Same
                } else {
                    Likeness::SameProperty
                }
            }
            _ if run.has_strayed => return Continue(()),
            _ => Likeness::OnTheWay,
        };
        let rank = |likeness, cost| (likeness, Reverse(cost));
        if self.best.as_ref().is_none_or(|it| rank(likeness, run.cost) > rank(it.likeness, it.cost))
        {
            self.best = Some(Found { schedule: self.log.schedule(run), likeness, cost: run.cost });
        }
        if likeness == Likeness::Same { Break(()) } else { Continue(()) }
    }
}
