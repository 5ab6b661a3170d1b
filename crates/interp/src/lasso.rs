//! Fair cycles. In one, every unfinished task runs, or else is blocked in every state.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{Machine, Phase, State};

impl Machine<'_> {
    /// A [canonical](Machine::canonicalize) `state`, without what only bounds and schedulers look at. A cycle leads
    /// from one state to another that is equal in this form.
    pub fn without_counters(&self, state: &State) -> State {
        let mut bare = state.clone();
        for task in state.unfinished() {
            let task = bare.task_mut(task);
            task.active.clear();
            self.clear_slots(task, |routine, variable| variable >= Some(routine.first_counter));
        }
        if state.phase == Phase::Idle {
            bare.current = 0;
        }
        bare
    }

    /// Whether a fair cycle may pass `state`, given which tasks run in the cycle.
    pub fn is_fair(&self, state: &State, runs: impl Fn(usize) -> bool) -> bool {
        state.phase != Phase::Idle
            || state.unfinished().all(|task| runs(task) || self.is_blocked(state, task))
    }
}

/// The states that one execution has been in, between its segments.
#[derive(Default)]
pub struct History {
    states: IndexSet<State, FxBuildHasher>,
    /// For each segment, who ran it and the state after it.
    segments: Vec<(usize, usize)>,
}

impl History {
    /// Notes the end of a segment. If that closes a fair cycle, gives the first segment of the shortest.
    pub fn close_cycle(&mut self, machine: &Machine, state: &State) -> Option<usize> {
        let (now, is_new) = self.states.insert_full(machine.without_counters(state));
        self.segments.push((state.current, now));
        let first_visit = (!is_new).then(|| self.segments.iter().position(|it| it.1 == now))??;
        // No task is posted between equal states, so positions mean the same throughout.
        let (mut ran, mut passed) = (FxHashSet::default(), FxHashSet::default());
        (first_visit + 1..self.segments.len()).rev().find(|&start| {
            ran.insert(self.segments[start].0);
            passed.insert(self.segments[start].1);
            let is_fair = |&it: &usize| machine.is_fair(&self.states[it], |it| ran.contains(&it));
            self.segments[start - 1].1 == now && passed.iter().all(is_fair)
        })
    }
}
