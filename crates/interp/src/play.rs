//! Plays a stored schedule.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::executor::Inputs;
use crate::{Action, Divergence, Ending, Executor, Machine, Scalar, Segment, Unknown};

/// Runs the segments of a schedule up to the first failure, and shows `observer` each action before it is taken.
///
/// A value that they lack is zero, or else the least of its range. `should_stop` is asked at each instruction.
pub fn play<'a>(
    machine: &'a Machine<'a>,
    segments: &[Segment],
    should_stop: &'a dyn Fn() -> bool,
    observer: impl FnMut(&Executor, Action),
) -> Result<(Executor<'a>, Ending), Divergence> {
    let mut choices: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
    for (position, segment) in segments.iter().enumerate() {
        for (name, value) in &segment.choices {
            choices.entry((position, name.clone())).or_default().push_back(value);
        }
    }
    let mut executor = Executor::new(machine, should_stop);
    let tasks = segments.iter().map(|segment| &segment.task);
    let ending = executor.run(tasks, &mut Stored { choices, segments, observer })?;
    Ok((executor, ending))
}

struct Stored<'a, O> {
    /// The values that have not been taken, by segment and name.
    choices: FxHashMap<(usize, String), VecDeque<&'a Scalar>>,
    segments: &'a [Segment],
    observer: O,
}

impl<O: FnMut(&Executor, Action)> Inputs for Stored<'_, O> {
    const STOPS_AT_FIRST_DEADLOCK: bool = true;

    fn choose(&mut self, run: &Executor, unknown: &Unknown) -> Scalar {
        let stored = self.choices.get_mut(&(run.segment, unknown.name()));
        stored.and_then(VecDeque::pop_front).cloned().unwrap_or_else(|| unknown.domain.default())
    }

    fn knows(&self, run: &Executor, unknown: &Unknown) -> bool {
        self.choices.get(&(run.segment, unknown.name())).is_some_and(|it| !it.is_empty())
    }

    fn arrival(&mut self, run: &Executor) -> Option<usize> {
        self.segments[run.segment].arrival
    }

    fn observe(&mut self, run: &Executor, action: Action) {
        (self.observer)(run, action);
    }
}
