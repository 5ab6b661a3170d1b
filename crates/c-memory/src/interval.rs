//! Strided intervals: what is known of a number, or of an offset into an object.

use seqc_ir::Type;

/// The type in which offsets are computed.
pub const OFFSET: Type = Type::Bits { width: 64, signed: true };

/// Beyond every value of every type, with room left to compute.
pub const INFINITY: i128 = 1 << 100;

/// `low`, `low + step`, and so on up to `high`. The step is 0 just if there is one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
    pub step: i128,
}

impl Interval {
    pub const ZERO: Interval = Interval::one(0);
    pub const ANY: Interval = Interval { low: -INFINITY, high: INFINITY, step: 1 };

    pub const fn one(value: i128) -> Interval {
        Interval { low: value, high: value, step: 0 }
    }

    pub fn new(low: i128, high: i128, step: i128) -> Interval {
        Interval { low, high, step: if low == high { 0 } else { step } }
    }

    pub fn of_type(ty: &Type) -> Interval {
        ty.range().map_or(Interval::ANY, |all| Interval::new(*all.start(), *all.end(), 1))
    }

    pub fn single(self) -> Option<i128> {
        (self.step == 0).then_some(self.low)
    }

    pub fn count(self) -> i128 {
        (self.high - self.low) / self.step.max(1) + 1
    }

    pub fn members(self) -> impl Iterator<Item = i128> {
        (0..self.count()).map(move |index| self.low + index * self.step)
    }

    /// Whether nothing at all is known. Adding a number does not change that.
    pub fn is_any(self) -> bool {
        self.step == 1 && self.low < -INFINITY / 2 && self.high > INFINITY / 2
    }

    pub fn lies_within(self, low: i128, high: i128) -> bool {
        low <= self.low && self.high <= high
    }

    pub fn has(self, value: i128) -> bool {
        self.includes(Interval::one(value))
    }

    pub fn includes(self, other: Interval) -> bool {
        other.lies_within(self.low, self.high)
            && (self.step <= 1
                || other.step % self.step == 0 && (other.low - self.low) % self.step == 0)
    }

    /// False only if they have no member in common.
    pub fn may_meet(self, other: Interval) -> bool {
        let step = gcd(self.step, other.step).max(1);
        self.low <= other.high && other.low <= self.high && (self.low - other.low) % step == 0
    }

    /// The least that includes both.
    pub fn hull(self, other: Interval) -> Interval {
        let step = gcd(gcd(self.step, other.step), self.low - other.low);
        Interval::new(self.low.min(other.low), self.high.max(other.high), step)
    }

    /// The hull, with each bound that moved taken as far as `limits`, so that growth comes to an end.
    pub fn widen(self, other: Interval, limits: Interval) -> Interval {
        let hull = self.hull(other);
        let low = if hull.low < self.low { limits.low } else { hull.low };
        let high = if hull.high > self.high { limits.high } else { hull.high };
        congruent_range(hull.low, hull.step, low, high).unwrap_or(limits)
    }

    /// The members from `low` to `high`.
    pub fn clip(self, low: i128, high: i128) -> Option<Interval> {
        congruent_range(self.low, self.step, self.low.max(low), self.high.min(high))
    }

    pub fn plus(self, other: Interval) -> Interval {
        Interval::new(self.low + other.low, self.high + other.high, gcd(self.step, other.step))
            .clip(-INFINITY, INFINITY)
            .unwrap_or(Interval::ANY)
    }

    pub fn times(self, factor: i128) -> Interval {
        let (a, b) = (self.low.saturating_mul(factor), self.high.saturating_mul(factor));
        if a.min(b) < -INFINITY || a.max(b) > INFINITY {
            return Interval::ANY;
        }
        Interval::new(a.min(b), a.max(b), self.step * factor.abs())
    }

    /// What a cast to `ty` makes of the members.
    pub fn wrapped(self, ty: &Type) -> Interval {
        let all = Interval::of_type(ty);
        let low = ty.wrap(self.low);
        let moved = Interval { low, high: low + (self.high - self.low), step: self.step };
        if moved.lies_within(all.low, all.high) {
            return moved;
        }
        // Only a power of two divides the modulus.
        let step = gcd(self.step, all.count());
        congruent_range(low, step, all.low, all.high).unwrap_or(all)
    }
}

/// The numbers from `low` to `high` that are a multiple of `step` away from `member`.
fn congruent_range(member: i128, step: i128, low: i128, high: i128) -> Option<Interval> {
    if step == 0 {
        return (low..=high).contains(&member).then_some(Interval::one(member));
    }
    let low = low + (member - low).rem_euclid(step);
    let high = high - (high - member).rem_euclid(step);
    (low <= high).then(|| Interval::new(low, high, step))
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// How many bits it takes to number `count` things.
pub fn bits_for(count: i128) -> u32 {
    (count as u128).next_power_of_two().ilog2()
}
