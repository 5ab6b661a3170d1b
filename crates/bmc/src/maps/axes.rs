//! Which keys matter to which maps.
//!
//! A map has an axis for each of its keys. Maps that are made from or compared with each other share
//! their axes, found by union-find, so a key used on one of them is relevant to all.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Purpose;
use crate::term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Axis(usize);

#[derive(Default)]
pub struct Axes {
    parents: Vec<Axis>,
    /// The axis of the next key.
    inner: Vec<Option<Axis>>,
    uses: Vec<(Axis, Term, Purpose)>,
}

/// The keys used on each representative axis.
pub type UsedKeys = FxHashMap<Axis, IndexSet<Term, FxBuildHasher>>;

impl Axes {
    pub fn add(&mut self, inner: Option<Axis>) -> Axis {
        let axis = Axis(self.parents.len());
        self.parents.push(axis);
        self.inner.push(inner);
        axis
    }

    pub fn inner(&self, axis: Axis) -> Option<Axis> {
        self.inner[axis.0]
    }

    pub fn representative(&mut self, mut axis: Axis) -> Axis {
        while self.parents[axis.0] != axis {
            self.parents[axis.0] = self.parents[self.parents[axis.0].0];
            axis = self.parents[axis.0];
        }
        axis
    }

    pub fn union(&mut self, a: Axis, b: Axis) {
        let (a, b) = (self.representative(a), self.representative(b));
        self.parents[a.max(b).0] = a.min(b);
        if let (Some(a), Some(b)) = (self.inner(a), self.inner(b)) {
            self.union(a, b);
        }
    }

    /// Notes keys used from `outermost` inwards, and gives the first axis left over.
    pub fn note_keys(&mut self, outermost: Axis, keys: &[Term], purpose: Purpose) -> Option<Axis> {
        keys.iter().try_fold(outermost, |axis, &key| {
            self.uses.push((axis, key, purpose));
            self.inner(axis)
        })
    }

    /// The keys used for the verdict, and then, if that is the purpose, those that only records use.
    pub fn used_keys(&mut self, purpose: Purpose) -> UsedKeys {
        let mut uses: Vec<_> = self.uses.iter().filter(|used| used.2 <= purpose).copied().collect();
        uses.sort_by_key(|used| used.2);
        let mut keys = UsedKeys::default();
        for (axis, key, _) in uses {
            keys.entry(self.representative(axis)).or_default().insert(key);
        }
        keys
    }
}
