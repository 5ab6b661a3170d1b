//! From a stored schedule to a trace.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use seqc_ir::Prepared;

use crate::describe::{ByPath, Describe};
use crate::eval::Unknown;
use crate::machine::{Effect, Machine};
use crate::narrator::Narrator;
use crate::player::{Player, Script};
use crate::{Divergence, Scalar, Schedule, Segment, Trace};

/// Runs a schedule on a prepared program, and tells what happens up to the first failure.
///
/// A value that the schedule lacks is zero, or else the least of its range.
pub fn replay(
    program: &Prepared,
    schedule: &Schedule,
    should_stop: &dyn Fn() -> bool,
) -> Result<Trace, Divergence> {
    let machine = Machine::new(program);
    let play = |narrator: Option<&mut Narrator>| {
        let mut player = Player::new(&machine, should_stop);
        let tasks = schedule.segments.iter().map(|segment| &segment.task);
        player.play(tasks, &mut Replayer::new(schedule, narrator)).map(|ending| (player, ending))
    };
    // A silent run first, so that an endless segment does not fill memory with steps.
    play(None)?;
    let mut narrator = Narrator::default();
    let (player, ending) = play(Some(&mut narrator))?;
    Ok(narrator.finish(&player, ending))
}

pub struct Replayer<'a> {
    /// The values that have not been taken, by segment and name.
    choices: FxHashMap<(usize, String), VecDeque<&'a Scalar>>,
    segments: &'a [Segment],
    narrator: Option<&'a mut Narrator>,
}

impl<'a> Replayer<'a> {
    pub fn new(schedule: &'a Schedule, narrator: Option<&'a mut Narrator>) -> Replayer<'a> {
        let mut choices: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
        for (position, segment) in schedule.segments.iter().enumerate() {
            for (name, value) in &segment.choices {
                choices.entry((position, name.clone())).or_default().push_back(value);
            }
        }
        Replayer { choices, segments: &schedule.segments, narrator }
    }
}

impl Script for Replayer<'_> {
    const STOPS_AT_FIRST_DEADLOCK: bool = true;

    fn choose(&mut self, player: &Player, unknown: &Unknown) -> Scalar {
        let stored = self.choices.get_mut(&(player.segment, ByPath.unknown(unknown)));
        let value = stored.and_then(VecDeque::pop_front).cloned();
        let value = value.unwrap_or_else(|| unknown.domain.default());
        if let Some(narrator) = &mut self.narrator {
            narrator.chose(player, unknown, &value);
        }
        value
    }

    fn knows(&self, player: &Player, unknown: &Unknown) -> bool {
        self.choices
            .get(&(player.segment, ByPath.unknown(unknown)))
            .is_some_and(|it| !it.is_empty())
    }

    fn arrival(&mut self, player: &Player, _: usize) -> Option<usize> {
        self.segments[player.segment].arrival
    }

    fn observe_arrival(&mut self, player: &Player, task: usize, older: usize) {
        self.narrator.iter_mut().for_each(|narrator| narrator.observe_arrival(player, task, older));
    }

    fn observe(&mut self, player: &Player, effect: &Effect) {
        if let Some(narrator) = &mut self.narrator {
            narrator.observe(player, effect);
        }
    }
}
