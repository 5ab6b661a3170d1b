//! What executions come to, short of a failure.

use std::collections::BTreeSet;

use seqc_interp::{Effect, Machine, State, Stop};
use seqc_ir::{Cut, Property, StmtKind};

/// What some executions came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reached {
    /// The cuts of all kinds that ended one. A statement without a span is told by the nearest before it.
    pub cuts: BTreeSet<Cut>,
    /// Whether one came to an assertion, contract or invariant, even if those are not checked.
    pub assertion: bool,
    /// Whether one ran a post.
    pub second_task: bool,
}

impl Reached {
    /// Notes the current task's next instruction, which has this `effect`.
    pub(crate) fn note(&mut self, machine: &Machine, state: &State, effect: &Result<Effect, Stop>) {
        if !self.assertion
            && let Some(StmtKind::Assert(_, claim)) = machine.next(state, state.current).kind()
        {
            self.assertion = claim.property() == Some(Property::Assert);
        }
        match *effect {
            Ok(Effect::Post(..)) => self.second_task = true,
            Err(Stop::Cut(kind)) => {
                self.cuts.insert(Cut { span: machine.span(state, state.current), kind });
            }
            _ => {}
        }
    }
}
