//! What the source reads and writes, where the IR's own variables do not tell.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Expr, Type};

/// A read or write of shared state, for finding races.
///
/// A location is an object and a list of keys. An access covers the locations whose keys start with its own,
/// and if its `extent` is more than 1, that many consecutive values of its last key.
#[derive(Clone, Debug)]
pub struct Access {
    /// Accesses to different objects never overlap. Those to one object agree on the types of their keys.
    pub object: u32,
    /// They read locals alone, so they cannot change while the task stands here.
    pub keys: Vec<Expr>,
    /// A `u64` of at least 1. It too reads locals alone.
    pub extent: Expr,
    /// Evaluated once the task resumes. If it is false, this access completes no race.
    pub happens: Expr,
    /// Whether it writes.
    pub writes: bool,
    /// Whether it is atomic by itself. Within `Atomic`, every access is.
    pub atomic: bool,
    /// What the source calls the location. Each `{}` stands for the next of `keys`.
    pub name: Arc<str>,
}

impl Access {
    /// The `extent` of an access to so many locations.
    pub fn fixed_extent(count: u64) -> Expr {
        Expr::constant(count, &Type::unsigned(64))
    }
}

/// A value that the source read or wrote.
#[derive(Clone, Debug)]
pub struct Show {
    /// Where: `queue->head`, or `buf[3]`.
    pub name: Phrase,
    /// A scalar.
    pub value: Expr,
    /// Whether to look the value up in the program's [`AddressBook`].
    pub is_pointer: bool,
    /// Whether it was written.
    pub written: bool,
}

/// What the source calls a location, with the values of its subscripts.
#[derive(Clone, Debug)]
pub struct Phrase {
    /// Each `{}` stands for the next of `values`.
    pub text: Arc<str>,
    /// Scalars.
    pub values: Vec<Expr>,
    /// The [`Access::name`] of the accesses to it, which ties a [`Show`] to the access before it.
    pub access: Arc<str>,
    /// Whether it goes through a pointer, and so may be another location each time.
    pub is_indirect: bool,
}

/// Names for the addresses that pointers hold.
#[derive(Clone, Debug, Default)]
pub struct AddressBook {
    regions: BTreeMap<i128, Region>,
}

#[derive(Clone, Debug)]
struct Region {
    name: String,
    spacing: i128,
    instances: i128,
}

impl AddressBook {
    /// Names `instances` objects, the first at `start` and each within `spacing` bytes of its own.
    pub fn add(&mut self, name: String, start: i128, spacing: i128, instances: i128) {
        self.regions.insert(start, Region { name, spacing, instances });
    }

    /// The arguments of each [`AddressBook::add`], in order of address.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, i128, i128, i128)> {
        self.regions.iter().map(|(start, it)| (it.name.as_str(), *start, it.spacing, it.instances))
    }

    /// `NULL`, `&x`, `&buf + 12` (in bytes), `&node#2`, or a bare number.
    pub fn describe(&self, address: i128) -> String {
        let region = self.regions.range(..=address).next_back();
        let named = region.and_then(|(start, Region { name, spacing, instances })| {
            let (instance, offset) = ((address - start) / spacing, (address - start) % spacing);
            let which = if *instances > 1 { format!("#{}", instance + 1) } else { String::new() };
            let within = if offset > 0 { format!(" + {offset}") } else { String::new() };
            (instance < *instances).then(|| format!("&{name}{which}{within}"))
        });
        named.unwrap_or_else(|| if address == 0 { "NULL".to_owned() } else { address.to_string() })
    }
}
