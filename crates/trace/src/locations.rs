//! Numbers and names the shared locations that a trace touches.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use seqc_interp::{Location, Scalar};

/// What tells one location from another.
#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Variable(Location),
    /// The object of an `Access` and its keys, which many expressions may name.
    Object(u32, Vec<Scalar>),
}

/// Each with its name, and whether that goes through a pointer.
#[derive(Default)]
pub struct Locations(IndexMap<Key, (String, bool)>);

impl Locations {
    /// Gives its number. A location keeps its first name, unless that is indirect and a later one is not.
    pub fn add(&mut self, key: Key, name: String, is_indirect: bool) -> usize {
        match self.0.get_full(&key) {
            Some((number, _, (_, was_indirect))) if is_indirect || !was_indirect => number,
            _ => self.0.insert_full(key, (name, is_indirect)).0,
        }
    }

    /// Those that share a name are numbered.
    pub fn into_names(self) -> Vec<String> {
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        let distinct = |(name, _): (String, bool)| {
            let nth = *uses.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1);
            if nth == 1 { name } else { format!("{name} ({nth})") }
        };
        self.0.into_values().map(distinct).collect()
    }
}
