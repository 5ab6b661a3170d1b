//! Symbolic execution that merges its paths.

use std::collections::{BTreeMap, BTreeSet};

use seqc_logic::{Substitution, Term};

use super::Birth;
use super::graph::NodeId;

/// Where the paths from one place that have come to another stand.
#[derive(Clone)]
pub struct Path {
    pub guard: Term,
    /// In terms of the state at the first.
    pub values: Substitution,
    pub births: BTreeMap<NodeId, Birth>,
}

impl Path {
    pub fn new(guard: Term, values: Substitution) -> Path {
        Path { guard, values, births: BTreeMap::new() }
    }

    /// Adds it to those that have come to `place`.
    pub fn arrive<P: Ord>(self, place: P, arrived: &mut BTreeMap<P, Path>) {
        if self.guard != Term::FALSE {
            let all = arrived.remove(&place).into_iter().fold(self, Path::merge);
            arrived.insert(place, all);
        }
    }

    /// No choice of the inputs takes both, so what tells their guards apart tells which it is.
    pub fn merge(mut self, other: Path) -> Path {
        let (_, [is_own, _]) = self.guard.factor(other.guard);
        let symbols =
            BTreeSet::from_iter(self.values.entries().chain(other.values.entries()).map(|it| it.0));
        let value =
            |symbol| (symbol, is_own.ite(self.values.apply(symbol), other.values.apply(symbol)));
        let values = symbols.into_iter().map(value).collect();
        let happens =
            |path: &Path, node| path.births.get(&node).map_or(Term::FALSE, |it: &Birth| it.happens);
        let birth = |(&node, it): (&NodeId, &Birth)| {
            (
                node,
                Birth {
                    happens: is_own.ite(happens(&self, node), happens(&other, node)),
                    ..it.clone()
                },
            )
        };
        self.births = self.births.iter().chain(&other.births).map(birth).collect();
        Path { guard: self.guard.or(other.guard), values, ..self }
    }
}
