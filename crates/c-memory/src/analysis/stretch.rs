//! What is known of the bytes that a range access reaches.

use seqc_ir::Expr;

use super::Facts;
use crate::ObjectId;
use crate::interval::{INFINITY, Interval};
use crate::ranges::Range;
use crate::slice::Slice;

/// The bytes of an object from one of `starts` up to one of `ends`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    pub object: ObjectId,
    pub starts: Interval,
    pub ends: Interval,
    /// The most bytes.
    longest: i128,
}

impl Facts<'_> {
    /// One for each object in which the access can be valid.
    pub fn stretches(&self, range: &Range, operands: &[Expr]) -> Vec<Stretch> {
        let (bases, sizes) = (self.value(&operands[0]), operands.get(1));
        let sizes = sizes.map(|size| self.value(size).range(size.ty()));
        let stretch = |object: ObjectId| {
            let declared = &self.memory.objects[object];
            if !declared.is_data() || range.action.writes() && declared.is_read_only {
                return None;
            }
            let Some(sizes) = sizes else { return Some(Stretch::whole(object)) };
            let limit = declared.size.map_or(INFINITY / 4, Into::into);
            let sizes = sizes?.clip(0, limit)?;
            let starts = bases.offsets(object)?.clip(0, limit - sizes.low)?;
            let ends = starts.plus(sizes).clip(0, limit)?;
            Some(Stretch { object, starts, ends, longest: sizes.high })
        };
        bases.objects().filter_map(stretch).collect()
    }
}

impl Stretch {
    /// The most cells of one region that are written one by one, without a loop.
    pub const MAX_CELLS: i128 = 256;

    pub fn whole(object: ObjectId) -> Stretch {
        // Further than any cell of an object without a size.
        let longest = 2 * INFINITY;
        Stretch { object, starts: Interval::ZERO, ends: Interval::one(longest), longest }
    }

    /// Where the cells start of which it may reach some byte.
    pub fn may_reach(self, cells: Slice) -> Option<Interval> {
        cells.starts.clip(self.starts.low - cells.width + 1, self.ends.high - 1)
    }

    /// Where the cells start of which it always reaches every byte.
    pub fn covers(self, cells: Slice) -> Option<Interval> {
        cells.starts.clip(self.starts.high, self.ends.low - cells.width)
    }

    /// Whether it may reach only some bytes of one of the cells.
    pub fn may_split(self, cells: Slice) -> bool {
        let inner = Slice { starts: cells.starts.plus(Interval::one(1)), width: cells.width - 1 };
        let splits = |starts| inner.overlaps(Slice { starts, width: 1 });
        inner.width > 0 && (splits(self.starts) || splits(self.ends))
    }

    /// How many of the cells one access reaches at most.
    pub fn most_cells(self, cells: Slice) -> i128 {
        let spanned = (self.longest + cells.width - 2) / cells.starts.step.max(1) + 1;
        self.may_reach(cells).map_or(0, |starts| starts.count().min(spanned))
    }

    pub fn is_long_in(self, cells: Slice) -> bool {
        self.most_cells(cells) > Stretch::MAX_CELLS
    }
}
