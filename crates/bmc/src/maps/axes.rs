//! Which keys matter to which maps.
//!
//! A map has an axis for each of its keys. Maps that are made from or compared with each other share
//! their axes, found by union-find, so a key used on one of them is relevant to all.

use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Purpose;
use crate::term::Term;

pub type Axis = usize;

#[derive(Default)]
pub struct Axes {
    pub classes: UnionFind<Axis>,
    /// The axis of the next key.
    pub inner: Vec<Option<Axis>>,
    uses: Vec<(Axis, Term, Purpose)>,
}

/// The keys used on each representative axis.
pub type UsedKeys = FxHashMap<Axis, IndexSet<Term, FxBuildHasher>>;

impl Axes {
    pub fn add(&mut self, inner: Option<Axis>) -> Axis {
        self.inner.push(inner);
        self.classes.new_set()
    }

    pub fn union(&mut self, a: Axis, b: Axis) {
        self.classes.union(a, b);
        if let (Some(a), Some(b)) = (self.inner[a], self.inner[b]) {
            self.union(a, b);
        }
    }

    /// Notes keys used from `outermost` inwards, and gives the first axis left over.
    pub fn note_keys(&mut self, outermost: Axis, keys: &[Term], purpose: Purpose) -> Option<Axis> {
        keys.iter().try_fold(outermost, |axis, &key| {
            self.uses.push((axis, key, purpose));
            self.inner[axis]
        })
    }

    /// The keys used for the verdict, and then, if that is the purpose, those that only records use.
    pub fn used_keys(&mut self, purpose: Purpose) -> UsedKeys {
        let mut uses: Vec<_> = self.uses.iter().filter(|used| used.2 <= purpose).copied().collect();
        uses.sort_by_key(|used| used.2);
        let mut keys = UsedKeys::default();
        for (axis, key, _) in uses {
            keys.entry(self.classes.find_mut(axis)).or_default().insert(key);
        }
        keys
    }
}
