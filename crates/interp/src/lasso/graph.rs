//! The states of a search as a graph, and the fair cycles in it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexSet;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Scalar;
use crate::machine::Machine;
use crate::state::{Phase, State};

/// States that differ only in loop counters are one, so a cycle here is one of the program without bounds.
#[derive(Default)]
pub struct StateGraph {
    states: IndexSet<State, FxBuildHasher>,
    /// By the state that they leave.
    moves: Vec<Vec<Move>>,
}

#[derive(Clone, PartialEq)]
pub struct Move {
    pub to: usize,
    /// The task whose segment it starts, if it starts one.
    pub resumes: Option<usize>,
    pub choices: Vec<(String, Scalar)>,
}

/// Moves that lead from a state between segments back to it.
pub struct Cycle<'a> {
    pub start: usize,
    pub moves: Vec<&'a Move>,
}

type Component = BTreeSet<usize>;

impl StateGraph {
    pub fn number(&mut self, machine: &Machine, state: &State) -> usize {
        let (number, _) = self.states.insert_full(machine.essence(state));
        self.moves.resize_with(self.states.len(), Vec::new);
        number
    }

    pub fn state(&self, number: usize) -> &State {
        &self.states[number]
    }

    pub fn connect(&mut self, from: usize, onward: Move) {
        if !self.moves[from].contains(&onward) {
            self.moves[from].push(onward);
        }
    }

    /// A state within an atomic section that may never end. No segment ends there, so no lasso shows it.
    pub fn endless_atomic(&self, machine: &Machine) -> Option<&State> {
        let is_atomic = |state: &State| {
            state.phase == Phase::Segment && machine.is_atomic(&state.tasks[state.current])
        };
        let within = (0..self.states.len()).filter(|&state| is_atomic(&self.states[state]));
        self.components(&within.collect())
            .first()
            .and_then(BTreeSet::first)
            .map(|&state| &self.states[state])
    }

    /// Where a task that never runs in a component is enabled, no fair cycle can pass. So those states go, and what
    /// is left is divided again.
    pub fn fair_cycle(&self, machine: &Machine) -> Option<Cycle<'_>> {
        let mut pending = self.components(&(0..self.states.len()).collect());
        while let Some(component) = pending.pop() {
            let mut turns = BTreeMap::new();
            for &from in &component {
                for onward in self.moves_within(&component, from) {
                    onward
                        .resumes
                        .into_iter()
                        .for_each(|task| _ = turns.entry(task).or_insert((from, onward)));
                }
            }
            let is_fair = |state: &&usize| {
                let state = &self.states[**state];
                state.phase != Phase::Idle
                    || machine.enabled(state).iter().all(|task| turns.contains_key(task))
            };
            let fair: Component = component.iter().filter(is_fair).copied().collect();
            if fair.len() < component.len() {
                pending.extend(self.components(&fair));
            } else if let Some(start) = turns.values().map(|(from, _)| *from).min() {
                let (mut moves, mut at) = (Vec::new(), start);
                for (from, turn) in turns.into_values() {
                    moves.extend(self.path(&component, at, from).into_iter().chain([turn]));
                    at = turn.to;
                }
                moves.extend(self.path(&component, at, start));
                return Some(Cycle { start, moves });
            }
        }
        None
    }

    fn moves_within(&self, states: &Component, from: usize) -> impl Iterator<Item = &Move> {
        self.moves[from].iter().filter(|onward| states.contains(&onward.to))
    }

    /// The strongly connected parts of `states` that have a cycle.
    fn components(&self, states: &Component) -> Vec<Component> {
        let edges = states
            .iter()
            .flat_map(|&from| self.moves_within(states, from).map(move |it| (from, it.to)));
        let graph: DiGraphMap<usize, ()> = DiGraphMap::from_edges(edges);
        let has_cycle =
            |members: &Vec<usize>| members.len() > 1 || graph.contains_edge(members[0], members[0]);
        petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .filter(has_cycle)
            .map(BTreeSet::from_iter)
            .collect()
    }

    /// A shortest way between two states of a component.
    fn path(&self, component: &Component, from: usize, to: usize) -> Vec<&Move> {
        let (mut reached_by, mut queue) = (FxHashMap::default(), VecDeque::from([from]));
        while let Some(state) = queue.pop_front().filter(|&state| state != to) {
            for onward in self.moves_within(component, state).filter(|it| it.to != from) {
                reached_by.entry(onward.to).or_insert_with(|| {
                    queue.push_back(onward.to);
                    (state, onward)
                });
            }
        }
        let back =
            std::iter::successors(reached_by.get(&to), |(earlier, _)| reached_by.get(earlier));
        let mut moves: Vec<&Move> = back.map(|(_, onward)| *onward).collect();
        moves.reverse();
        moves
    }
}
