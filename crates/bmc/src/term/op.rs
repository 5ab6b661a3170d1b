//! The operators on mathematical integers: their values and their intervals.

use super::Interval;

/// An operator with two operands. Its user keeps the result within `i128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    Eq,
    Lt,
    Min,
    Add,
    Sub,
    Mul,
    /// On naturals. A zero divisor gives 0.
    Div,
    /// On naturals. A zero divisor gives 0.
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    /// By a count from 0 to 63.
    Shl,
    /// By a count from 0 to 63, rounding down.
    Shr,
    /// Keeps as many low bits as the second operand, a constant, says.
    Wrap {
        signed: bool,
    },
}

impl Op {
    pub fn is_commutative(self) -> bool {
        matches!(self, Op::Eq | Op::Min | Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor)
    }

    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Op::Eq => (a == b).into(),
            Op::Lt => (a < b).into(),
            Op::Min => a.min(b),
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a.checked_div(b).unwrap_or(0),
            Op::Rem => a.checked_rem(b).unwrap_or(0),
            Op::BitAnd => a & b,
            Op::BitOr => a | b,
            Op::BitXor => a ^ b,
            Op::Shl => a << b,
            Op::Shr => a >> b,
            Op::Wrap { signed: true } => a << (128 - b) >> (128 - b),
            Op::Wrap { signed: false } => a & ((1 << b) - 1),
        }
    }

    /// Holds every result on operands from `a` and `b`.
    pub fn interval(self, a: Interval, b: Interval) -> Interval {
        if let (Some(a), Some(b)) = (a.as_point(), b.as_point()) {
            return Interval::point(self.apply(a, b));
        }
        let corners = || a.corners(b, |a, b| self.apply(a, b));
        match self {
            Op::Eq if a.intersection(b).is_none() => Interval::point(0),
            Op::Eq => Interval::BOOL,
            Op::Lt | Op::Min | Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Shr => corners(),
            Op::Div if b.low > 0 => corners(),
            Op::Div => Interval::up_to(a.high),
            Op::Rem => Interval::up_to(a.high.min(b.high - 1).max(0)),
            Op::BitAnd => {
                let naturals = [a, b].into_iter().filter(|operand| !operand.is_signed());
                let high = naturals.map(|operand| operand.high).min();
                high.map_or_else(|| a.hull(b).filled(), Interval::up_to)
            }
            Op::BitOr | Op::BitXor => a.hull(b).filled(),
            Op::Wrap { signed } => Interval::of_width(b.low as u32, signed),
        }
    }
}
