//! Parts of an object.

use std::collections::BTreeMap;

use seqc_ir::checkpoint;

use crate::interval::{Interval, gcd};
use crate::placeholder::Slot;

/// The bytes of the widest access.
const WIDEST: i128 = 8;

/// An object's bytes, or one set of ghost cells beside them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Plane {
    #[default]
    Bytes,
    Ghost(Slot),
    /// One cell that holds nothing. Every range access reaches it, so that two of them meet.
    Ranges,
}

/// Cells of one width, in bytes, at evenly spaced offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    pub starts: Interval,
    pub width: i128,
}

impl Slice {
    /// Whether they may share a byte.
    pub fn overlaps(self, other: Slice) -> bool {
        self.distances(other).next().is_some()
    }

    /// Whether a cell of one may share some bytes with a cell of the other, and not all.
    pub fn straddles(self, other: Slice) -> bool {
        self.distances(other).any(|distance| distance != 0 || self.width != other.width)
    }

    pub fn includes(self, other: Slice) -> bool {
        self.width == other.width && self.starts.includes(other.starts)
    }

    /// The low and the high half of each cell.
    pub fn halves(self) -> [Slice; 2] {
        let width = self.width / 2;
        [0, width].map(|by| Slice { starts: self.starts.plus(Interval::one(by)), width })
    }

    /// How far after one of its cells an overlapping one of `other` may start.
    fn distances(self, other: Slice) -> impl Iterator<Item = i128> {
        checkpoint();
        let (a, b) = (self.starts, other.starts);
        let all = Interval::new(b.low - a.high, b.high - a.low, gcd(a.step, b.step));
        all.clip(1 - other.width, self.width - 1).into_iter().flat_map(Interval::members)
    }
}

/// A value for each of some slices. Most are single cells, which are found without a search.
#[derive(Debug, Default)]
pub struct SliceMap<T> {
    single: BTreeMap<Slice, T>,
    strided: BTreeMap<Slice, T>,
}

impl<T> SliceMap<T> {
    /// The map in which `slice` belongs.
    pub fn map_for(&mut self, slice: Slice) -> &mut BTreeMap<Slice, T> {
        if slice.starts.step == 0 { &mut self.single } else { &mut self.strided }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slice, &T)> {
        self.strided.iter().chain(&self.single).map(|(slice, value)| (*slice, value))
    }

    pub fn overlapping(&self, slice: Slice) -> impl Iterator<Item = (Slice, &T)> {
        let at = |start| Slice { starts: Interval::one(start), width: 0 };
        let near = at(slice.starts.low - WIDEST)..at(slice.starts.high + slice.width);
        let candidates = self.strided.iter().chain(self.single.range(near));
        let candidates = candidates.map(|(other, value)| (*other, value));
        candidates.filter(move |(other, _)| slice.overlaps(*other))
    }
}
