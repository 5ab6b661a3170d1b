//! Parts of an object.

use std::collections::BTreeMap;

use seqc_ir::checkpoint;

use crate::placeholder::Slot;
use crate::progression::{Progression, gcd};

/// The bytes of the widest access.
const WIDEST: i128 = 8;

/// An object's bytes, or one set of ghost cells beside them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Plane {
    #[default]
    Bytes,
    Ghost(Slot),
}

/// Cells of one width, in bytes, at evenly spaced offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Patch {
    pub starts: Progression,
    pub width: i128,
}

impl Patch {
    /// Whether they may share a byte.
    pub fn overlaps(self, other: Patch) -> bool {
        self.distances(other).next().is_some()
    }

    /// Whether a cell of one may share some bytes with a cell of the other, and not all.
    pub fn straddles(self, other: Patch) -> bool {
        self.distances(other).any(|distance| distance != 0 || self.width != other.width)
    }

    pub fn includes(self, other: Patch) -> bool {
        self.width == other.width && self.starts.includes(other.starts)
    }

    /// The low and the high half of each cell.
    pub fn halves(self) -> [Patch; 2] {
        let width = self.width / 2;
        [0, width].map(|by| Patch { starts: self.starts.shifted(by), width })
    }

    /// How far after one of its cells an overlapping one of `other` may start.
    fn distances(self, other: Patch) -> impl Iterator<Item = i128> {
        checkpoint();
        let (a, b) = (self.starts, other.starts);
        let all = Progression::new(b.low - a.high, b.high - a.low, gcd(a.step, b.step));
        all.clip(1 - other.width, self.width - 1).into_iter().flat_map(Progression::members)
    }
}

/// A value for each of some patches. Most are single cells, which are found without a search.
#[derive(Debug, Default)]
pub struct Patches<T> {
    single: BTreeMap<Patch, T>,
    strided: BTreeMap<Patch, T>,
}

impl<T> Patches<T> {
    /// The map in which `patch` belongs.
    pub fn shelf(&mut self, patch: Patch) -> &mut BTreeMap<Patch, T> {
        if patch.starts.step == 0 { &mut self.single } else { &mut self.strided }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Patch, &T)> {
        self.strided.iter().chain(&self.single).map(|(patch, value)| (*patch, value))
    }

    pub fn overlapping(&self, patch: Patch) -> impl Iterator<Item = (Patch, &T)> {
        let at = |start| Patch { starts: Progression::one(start), width: 0 };
        let near = at(patch.starts.low - WIDEST)..at(patch.starts.high + patch.width);
        let candidates = self.strided.iter().chain(self.single.range(near));
        candidates
            .map(|(other, value)| (*other, value))
            .filter(move |(other, _)| patch.overlaps(*other))
    }
}
