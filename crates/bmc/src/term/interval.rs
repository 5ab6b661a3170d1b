//! Ranges of integers, and the bits that they need.

use std::ops::RangeInclusive;

/// From `low` to `high`, inclusive. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const BOOL: Interval = Interval { low: 0, high: 1 };

    pub fn point(value: i128) -> Interval {
        Interval { low: value, high: value }
    }

    pub fn up_to(high: i128) -> Interval {
        Interval { low: 0, high }
    }

    /// Everything that `width` bits can hold.
    pub fn of_width(width: u32, signed: bool) -> Interval {
        let low = if signed { -(1 << (width - 1)) } else { 0 };
        Interval { low, high: low + (1 << width) - 1 }
    }

    pub fn as_point(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn values(self) -> RangeInclusive<i128> {
        self.low..=self.high
    }

    /// How many values it holds, or `usize::MAX` if there are more.
    pub fn count(self) -> usize {
        usize::try_from(self.high.abs_diff(self.low) + 1).unwrap_or(usize::MAX)
    }

    pub fn covers(self, other: Interval) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Interval) -> Option<Interval> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Interval { low, high })
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// Whether its values are held in two's complement.
    pub fn is_signed(self) -> bool {
        self.low < 0
    }

    /// The fewest bits that hold its values.
    pub fn width(self) -> u32 {
        let greatest = self.high.max(!self.low);
        u32::from(self.is_signed()) + i128::BITS - greatest.leading_zeros()
    }

    /// Everything that its bits can hold.
    pub fn filled(self) -> Interval {
        Interval::of_width(self.width(), self.is_signed())
    }

    /// The results of `f`, which must take its extremes at the ends of both intervals.
    pub fn corners(self, other: Interval, f: impl Fn(i128, i128) -> i128) -> Interval {
        let at = |a| Interval::point(f(a, other.low)).hull(Interval::point(f(a, other.high)));
        at(self.low).hull(at(self.high))
    }
}

impl From<RangeInclusive<i128>> for Interval {
    fn from(range: RangeInclusive<i128>) -> Interval {
        Interval { low: *range.start(), high: *range.end() }
    }
}
