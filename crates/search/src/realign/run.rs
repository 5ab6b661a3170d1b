//! An execution under way, and what its deviations from the stored one cost.

use seqc_interp::{Machine, Scalar, Schedule, Segment, State};
use seqc_ir::TaskPath;

use super::Context;
use super::guide::Bearing;
use super::values::Taken;

/// For a landmark that is missed, or passed out of turn.
pub const LANDMARK: usize = 4;
/// For a choice that does not get the likeliest value.
pub const VALUE: usize = 4;
/// For a store that reaches memory in another context.
const ARRIVAL: usize = 2;
/// The most for a context of another length, since a loop may have gained any number of switch points.
const LENGTH: usize = 3;
/// The same, where the task cannot go on, which is a likely reason for a context to have ended.
const LENGTH_AT_STOP: usize = 1;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub penalty: usize,
    /// By how many segments the contexts differ in length. It breaks ties.
    drift: usize,
}

#[derive(Clone)]
pub struct Run<'a> {
    pub state: State,

    /// Its latest entry in the [`Log`].
    pub latest: Option<usize>,
    pub taken: Taken,
    pub bearing: Bearing<'a>,
    /// Without the length of the context under way, and the landmarks that it has yet to pass.
    pub cost: Cost,
    /// Whether it has done something that the stored execution is known not to have.
    pub has_strayed: bool,
    pub turn: Turn,
}

/// Counts of the context under way.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    pub segments: usize,
    pub arrivals: usize,
    /// What `segments` was at the latest landmark that was expected.
    pub last_sighting: usize,
}

impl Run<'_> {
    /// It has yet to run its set-up.
    pub fn new(machine: &Machine) -> Self {
        let (latest, taken, bearing, cost, has_strayed, turn) = Default::default();
        Run { state: machine.start(), latest, taken, bearing, cost, has_strayed, turn }
    }

    pub fn stray(&mut self, penalty: usize) {
        self.cost.penalty += penalty;
        self.has_strayed = true;
    }

    /// What it costs if `context` ends here.
    pub fn cost_at_end(&self, context: &Context, is_at_stop: bool) -> Cost {
        let drift = self.turn.segments.abs_diff(context.length);
        let penalty = drift.min(if is_at_stop { LENGTH_AT_STOP } else { LENGTH })
            + ARRIVAL * self.turn.arrivals.abs_diff(context.arrivals.len())
            + LANDMARK * self.bearing.missing;
        Cost { penalty: self.cost.penalty + penalty, drift: self.cost.drift + drift }
    }
}

pub enum Move {
    /// A segment starts, which may be an arrival.
    Segment(TaskPath, Option<usize>),
    Choice(String, Scalar),
}

/// The moves of all runs, each with the position of the one before.
#[derive(Default)]
pub struct Log(Vec<(Option<usize>, Move)>);

impl Log {
    pub fn add(&mut self, run: &mut Run, next: Move) {
        self.0.push((run.latest.replace(self.0.len()), next));
    }

    pub fn schedule(&self, run: &Run) -> Schedule {
        let (mut segments, mut choices) = (Vec::new(), Vec::new());
        for at in std::iter::successors(run.latest, |&at| self.0[at].0) {
            match &self.0[at].1 {
                Move::Choice(name, value) => choices.push((name.clone(), value.clone())),
                Move::Segment(task, arrival) => {
                    let choices = choices.drain(..).rev().collect();
                    segments.push(Segment { task: task.clone(), arrival: *arrival, choices });
                }
            }
        }
        segments.reverse();
        // The set-up shares the first segment, and may fail before any task has run.
        segments.resize_with(segments.len().max(1), Segment::default);
        segments[0].choices.splice(..0, choices.into_iter().rev());
        Schedule { segments }
    }
}
