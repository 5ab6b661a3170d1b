//! The states of a search as a graph, and the fair cycles in it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexSet;
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap, visit::NodeFiltered};
use rustc_hash::{FxBuildHasher, FxHashMap};
use seqc_interp::{Machine, Phase, Scalar, State};
use seqc_ir::checkpoint;

/// States that differ only in loop counters are one, so a cycle here is one of the program without bounds.
#[derive(Default)]
pub struct StateGraph {
    pub states: IndexSet<State, FxBuildHasher>,
    /// By the state that they leave, each with the state that it leads to.
    moves: Vec<Vec<(Move, usize)>>,
}

/// What leads from one stored state to the next.
#[derive(Clone, Default, PartialEq)]
pub struct Move {
    /// The task whose segment it starts, if it starts one.
    pub resumes: Option<usize>,
    /// If that segment is the arrival of a store, the number of older ones.
    pub arrival: Option<usize>,
    /// The values that it then chooses.
    pub choices: Vec<(String, Scalar)>,
}

type Component = BTreeSet<usize>;
/// A move between its ends.
type Edge<'a> = (usize, &'a Move, usize);

impl StateGraph {
    /// Adds the move to `state`, and gives the number of that.
    pub fn add(&mut self, from: Option<usize>, onward: &Move, state: State) -> usize {
        let edge @ (_, to) = (onward.clone(), self.states.insert_full(state).0);
        self.moves.resize_with(self.states.len(), Vec::new);
        if let Some(from) = from.filter(|&from| !self.moves[from].contains(&edge)) {
            self.moves[from].push(edge);
        }
        to
    }

    /// A state within an atomic section that may never end. No segment ends there, so no lasso shows it.
    pub fn endless_atomic(&self, machine: &Machine) -> Option<&State> {
        let is_atomic = |state: &State| {
            state.phase == Phase::Segment && machine.is_atomic(&state.tasks[state.current])
        };
        let within = (0..self.states.len()).filter(|&state| is_atomic(&self.states[state]));
        Some(&self.states[*self.components(&within.collect()).first()?.first()?])
    }

    /// A state between segments, and moves that lead back to it fairly.
    ///
    /// A state that is not fair even if all of its component's moves are taken lies on no fair cycle. So those states
    /// go, and what is left is divided again.
    pub fn fair_cycle(&self, machine: &Machine) -> Option<(usize, Vec<&Move>)> {
        let mut pending = self.components(&(0..self.states.len()).collect());
        while let Some(component) = pending.pop() {
            let mut turns = BTreeMap::new();
            for edge @ (_, onward, _) in component.iter().flat_map(|&it| self.edges(&component, it))
            {
                onward.resumes.into_iter().for_each(|task| _ = turns.entry(task).or_insert(edge));
            }
            let runs = |task| turns.contains_key(&task);
            let is_fair = |&state: &usize| machine.is_fair(&self.states[state], runs);
            let fair: Component = component.iter().copied().filter(is_fair).collect();
            if fair.len() < component.len() {
                pending.extend(self.components(&fair));
            } else if let Some(start) = turns.values().map(|(from, ..)| *from).min() {
                let (mut moves, mut at) = (Vec::new(), start);
                for (from, turn, to) in turns.into_values() {
                    moves.extend(self.path(&component, at, from).into_iter().chain([turn]));
                    at = to;
                }
                moves.extend(self.path(&component, at, start));
                return Some((start, moves));
            }
        }
        None
    }

    /// The moves from one state to any of `states`.
    fn edges(&self, states: &Component, from: usize) -> impl Iterator<Item = Edge<'_>> {
        checkpoint();
        let within = self.moves[from].iter().filter(|(_, to)| states.contains(to));
        within.map(move |(onward, to)| (from, onward, *to))
    }

    /// The strongly connected parts of `states` that have a cycle.
    fn components(&self, states: &Component) -> Vec<Component> {
        let edges = states.iter().flat_map(|&from| self.edges(states, from));
        let graph = DiGraphMap::<usize, ()>::from_edges(edges.map(|(from, _, to)| (from, to)));
        let has_cycle = |it: &Vec<usize>| it.len() > 1 || graph.contains_edge(it[0], it[0]);
        let cancellable = NodeFiltered::from_fn(&graph, |_| {
            checkpoint();
            true
        });
        kosaraju_scc(&cancellable).into_iter().filter(has_cycle).map(BTreeSet::from_iter).collect()
    }

    /// A shortest way between two states of a component.
    fn path(&self, component: &Component, from: usize, to: usize) -> Vec<&Move> {
        let (mut reached_by, mut queue) = (FxHashMap::default(), VecDeque::from([from]));
        while let Some(state) = queue.pop_front().filter(|&state| state != to) {
            for (_, onward, next) in self.edges(component, state).filter(|it| it.2 != from) {
                reached_by.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    (state, onward)
                });
            }
        }
        let back = std::iter::successors(reached_by.get(&to), |(last, _)| reached_by.get(last));
        let mut moves: Vec<&Move> = back.map(|(_, onward)| *onward).collect();
        moves.reverse();
        moves
    }
}
