//! Numbers and names the shared locations that a trace touches.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::Scalar;
use crate::value::Location;

/// What tells one location from another.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    Variable(Location),
    /// An object of C's and its keys, which many expressions may name.
    Object(u32, Vec<Scalar>),
}

#[derive(Default)]
pub struct MemoryMap(IndexMap<Identity, String>);

impl MemoryMap {
    /// A location keeps its first name, unless that goes through a pointer and a later one does not.
    pub fn position(&mut self, identity: Identity, name: &str) -> usize {
        let is_indirect = |name: &str| name.contains('*') || name.contains("->");
        let entry = self.0.entry(identity);
        let (position, known) = (entry.index(), entry.or_insert_with(|| name.to_owned()));
        if is_indirect(known) && !is_indirect(name) {
            name.clone_into(known);
        }
        position
    }

    /// Those that share a name are numbered.
    pub fn into_names(self) -> Vec<String> {
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        let distinct =
            |name: String| match *uses.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1) {
                1 => name,
                nth => format!("{name} ({nth})"),
            };
        self.0.into_values().map(distinct).collect()
    }
}
