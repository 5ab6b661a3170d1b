//! Fair cycles. In one, every unfinished task runs, or else is blocked in every state.

pub mod graph;

use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::state::{Phase, State};

impl Machine<'_> {
    /// `state`, without what only bounds and schedulers look at. Dead locals must have been forgotten.
    pub fn essence(&self, state: &State) -> State {
        let mut essence = state.clone();
        for task in state.unfinished() {
            self.forget_counters(essence.task_mut(task));
        }
        if essence.phase == Phase::Idle {
            essence.current = 0;
        }
        essence
    }

    /// The unfinished tasks that are not known to be blocked, in a state between segments.
    pub fn enabled(&self, state: &State) -> Vec<usize> {
        state.unfinished().filter(|&task| !matches!(self.wait(state, task), Ok(Some(_)))).collect()
    }
}

/// The states that one execution has been in, between its segments.
#[derive(Default)]
pub struct History {
    /// The segments after which it was in each.
    visits: FxHashMap<State, Vec<usize>>,
    /// For each segment, who ran it and who was enabled after it.
    segments: Vec<(usize, Vec<usize>)>,
}

impl History {
    /// Notes the end of a segment. If that closes a fair cycle, gives the first segment of the shortest.
    pub fn close_cycle(&mut self, machine: &Machine, state: &State) -> Option<usize> {
        self.segments.push((state.current, machine.enabled(state)));
        let visits = self.visits.entry(machine.essence(state)).or_default();
        // No task is posted between equal states, so positions mean the same throughout.
        let (mut ran, mut was_enabled) =
            (vec![false; state.tasks.len()], vec![false; state.tasks.len()]);
        let mut end = self.segments.len();
        for start in visits.iter().rev().map(|visit| visit + 1) {
            for (task, enabled) in &self.segments[start..end] {
                ran[*task] = true;
                enabled.iter().for_each(|&task| was_enabled[task] = true);
            }
            if ran.iter().zip(&was_enabled).all(|(ran, was_enabled)| ran >= was_enabled) {
                return Some(start);
            }
            end = start;
        }
        visits.push(self.segments.len() - 1);
        None
    }
}
