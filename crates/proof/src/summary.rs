//! Runs a system of one thread from its start to its hazards, in one formula.
//!
//! An execution takes no step of a loop, or else it has a first and a last. Before the last, its state satisfies the invariants,
//! and differs from that before the loop only in what the loop writes. The formula allows every such state, so no invariant
//! need say what a loop leaves alone.

use std::collections::{BTreeMap, BTreeSet};

use seqc_ir::Type;
use seqc_logic::{Solved, Substitution, Term};

use crate::system::Path;
use crate::{DORMANT, Hazard, Step, System};

impl System {
    /// If no condition of these can hold, nothing fails. `known` has by location what always holds there.
    pub fn hazards_past_loops(&self, known: &[Term]) -> Vec<Hazard> {
        let (steps_from, mut arrived, mut hazards) =
            (self.steps_from(), BTreeMap::new(), Vec::new());
        self.take(&[&self.start], &Path::new(Term::TRUE, Substitution::default()), &mut arrived);
        for component in self.components().into_iter().filter(|it| !it.contains(&DORMANT)) {
            let (within, exits): (Vec<&Step>, Vec<&Step>) = component
                .iter()
                .flat_map(|&at| &steps_from[at as usize])
                .partition(|it| component.contains(&it.to));
            if !within.is_empty() {
                self.summarise(&component, &within, known, &mut arrived);
            }
            for &at in &component {
                let Some(mut path) = arrived.remove(&at) else { continue };
                path.guard = path.guard.and(path.values.apply(known[at as usize]));
                hazards.extend(self.locations[at as usize].checks.iter().map(|check| Hazard {
                    condition: path.guard.and(
                        self.with_new_inputs(&path, [check.fails].into_iter()).apply(check.fails),
                    ),
                    ..check.hazard(Term::TRUE)
                }));
                let own = Vec::from_iter(exits.iter().copied().filter(|it| it.from == at));
                self.take(&own, &path, &mut arrived);
            }
        }
        hazards
    }

    /// Adds the paths that have taken one of `steps` last.
    fn summarise(
        &self,
        component: &BTreeSet<u32>,
        steps: &[&Step],
        known: &[Term],
        arrived: &mut BTreeMap<u32, Path>,
    ) {
        let entries = component.iter().filter_map(|at| arrived.get(at).cloned());
        let Some(entry) = entries.reduce(Path::merge) else { return };
        let from = |at: u32| Vec::from_iter(steps.iter().copied().filter(|it| it.from == at));
        let mut first_steps = BTreeMap::new();
        for (&at, path) in arrived.iter().filter(|(at, _)| component.contains(at)) {
            self.take(&from(at), path, &mut first_steps);
        }
        let is_entered = first_steps.into_values().fold(Term::FALSE, |any, it| any.or(it.guard));
        let (loops, last) = (Term::symbol(&Type::Bool), Term::symbol(&self.threads[0].pc.ty()));
        for (_, path) in arrived.iter_mut().filter(|(at, _)| component.contains(at)) {
            path.guard = path.guard.and(!loops);
        }
        let written = BTreeSet::from_iter(steps.iter().flat_map(|it| &it.writes).map(|it| it.0));
        let arbitrary = |it: &Term| (*it, Term::symbol(&it.ty()));
        let (mut values, new) = (entry.values, Vec::from_iter(written.iter().map(arbitrary)));
        values.extend(new.iter().copied());
        for &at in component {
            let solved = Solved::of(values.apply(known[at as usize]), |it| {
                new.iter().any(|new| new.1 == it)
            });
            let path = Path::new(
                Term::all([entry.guard, is_entered, loops, last.is(at), solved.rest]),
                values
                    .entries()
                    .map(|(symbol, value)| (symbol, solved.values.apply(value)))
                    .collect(),
            );
            self.take(&from(at), &path, arrived);
        }
        // To follow the last store costs much at each later read.
        let maps = Vec::from_iter(written.iter().filter(|it| !it.ty().is_scalar()).map(arbitrary));
        for (_, path) in arrived.iter_mut().filter(|(at, _)| component.contains(at)) {
            path.values.extend(maps.iter().copied());
        }
    }

    /// `steps` are from one location, so with the same inputs they exclude each other.
    fn take(&self, steps: &[&Step], path: &Path, arrived: &mut BTreeMap<u32, Path>) {
        let now = self.with_new_inputs(path, steps.iter().flat_map(|it| it.terms()));
        for step in steps {
            let mut values = path.values.clone();
            values.extend(step.writes.iter().map(|&(symbol, value)| (symbol, now.apply(value))));
            Path::new(path.guard.and(now.apply(step.guard)), values).arrive(step.to, arrived);
        }
    }

    fn with_new_inputs(&self, path: &Path, terms: impl Iterator<Item = Term>) -> Substitution {
        let inputs =
            self.variables.inputs(terms).into_iter().map(|it| (it, Term::symbol(&it.ty())));
        path.values.entries().chain(inputs).collect()
    }
}
