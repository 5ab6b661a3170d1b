//! Integers of 128 bits. An operation that only moves a half leaves it as it is, so it may be a pointer.

use seqc_ir::BinOp;

use super::Word;

/// Its halves are unsigned, and have 64 bits.
#[derive(Clone, Copy)]
pub struct Wide<'c> {
    pub low: Word<'c>,
    pub high: Word<'c>,
}

impl<'c> Wide<'c> {
    /// Of an integer of any type.
    pub fn extended(word: Word<'c>, is_signed: bool) -> Wide<'c> {
        let low = word.as_u64();
        Wide { low, high: filling(if is_signed { word.below(0) } else { word.flag(false) }) }
    }

    /// Of two unsigned words.
    pub fn product(a: Word<'c>, b: Word<'c>) -> Wide<'c> {
        let ([a_low, a_high], [b_low, b_high]) = ([a.low(32), a >> 32], [b.low(32), b >> 32]);
        let lowest = a_low * b_low;
        let first = a_high * b_low + (lowest >> 32);
        let second = a_low * b_high + first.low(32);
        let high = a_high * b_high + (first >> 32) + (second >> 32);
        Wide { low: (second << 32) | lowest.low(32), high }
    }

    pub fn halves(self) -> [Word<'c>; 2] {
        [self.low, self.high]
    }

    pub fn is_zero(self) -> Word<'c> {
        self.low.is(0) & self.high.is(0)
    }

    pub fn is_negative(self, is_signed: bool) -> Word<'c> {
        self.high.bit(63) & self.high.flag(is_signed)
    }

    pub fn select(cond: Word<'c>, a: Wide<'c>, b: Wide<'c>) -> Wide<'c> {
        Wide { low: cond.select(a.low, b.low), high: cond.select(a.high, b.high) }
    }

    pub fn complement(self) -> Wide<'c> {
        Wide { low: !self.low, high: !self.high }
    }

    pub fn negated_if(self, cond: Word<'c>) -> Wide<'c> {
        Wide::select(cond, self.zero().minus(self), self)
    }

    pub fn compare(self, op: BinOp, other: Wide<'c>, is_signed: bool) -> Word<'c> {
        match op {
            BinOp::Eq => self.low.is(other.low) & self.high.is(other.high),
            BinOp::Ne => !self.compare(BinOp::Eq, other, is_signed),
            _ => {
                let key = |high: Word<'c>| high ^ (i128::from(is_signed) << 63);
                let by_high = key(self.high).apply(op, key(other.high));
                self.high.is(other.high).select(self.low.apply(op, other.low), by_high)
            }
        }
    }

    /// Any operator but a comparison. A divisor is not zero, and the count of a shift is below 128.
    pub fn apply(self, op: BinOp, other: Wide<'c>, is_signed: bool) -> Wide<'c> {
        match op {
            BinOp::Add => {
                let low = self.low + other.low;
                Wide { low, high: self.high + other.high + borrow(low, other.low) }
            }
            BinOp::Sub => self.minus(other),
            BinOp::Mul => {
                let Wide { low, high } = Wide::product(self.low, other.low);
                Wide { low, high: high + self.low * other.high + self.high * other.low }
            }
            BinOp::Div | BinOp::Rem => {
                let (a_sign, b_sign) = (self.is_negative(is_signed), other.is_negative(is_signed));
                let (quotient, rest) = self.negated_if(a_sign).divide(other.negated_if(b_sign));
                match op {
                    BinOp::Div => quotient.negated_if(a_sign ^ b_sign),
                    _ => rest.negated_if(a_sign),
                }
            }
            BinOp::Shl => self.shift_left(other.low),
            BinOp::Shr => self.shift_right(other.low, is_signed),
            _ => Wide { low: self.low.apply(op, other.low), high: self.high.apply(op, other.high) },
        }
    }

    pub fn shift_left(self, count: Word<'c>) -> Wide<'c> {
        let (by, zero) = (count.low(6), self.low.constant(0));
        let spilt = by.is(0).select(zero, self.low >> (-by).low(6));
        let near = Wide { low: self.low << by, high: (self.high << by) | spilt };
        Wide::select(count.bit(6), Wide { low: zero, high: near.low }, near)
    }

    pub fn shift_right(self, count: Word<'c>, is_signed: bool) -> Wide<'c> {
        let (by, fill) = (count.low(6), filling(self.is_negative(is_signed)));
        let shifted = |word: Word<'c>, above: Word<'c>| {
            by.is(0).select(word, (word >> by) | (above << (-by).low(6)))
        };
        let near = Wide { low: shifted(self.low, self.high), high: shifted(self.high, fill) };
        Wide::select(count.bit(6), Wide { low: near.high, high: fill }, near)
    }

    fn zero(self) -> Wide<'c> {
        Wide { low: self.low.constant(0), high: self.low.constant(0) }
    }

    fn minus(self, other: Wide<'c>) -> Wide<'c> {
        let high = self.high - other.high - borrow(self.low, other.low);
        Wide { low: self.low - other.low, high }
    }

    /// Unsigned long division. Gives the quotient and the remainder.
    fn divide(self, divisor: Wide<'c>) -> (Wide<'c>, Wide<'c>) {
        let mut rest = self.zero();
        let [high, low] = [self.high, self.low].map(|half| {
            (0..64).rev().fold(half.constant(0), |quotient, position| {
                let low = (rest.low << 1) | (half >> position).low(1);
                rest = Wide { low, high: (rest.high << 1) | (rest.low >> 63) };
                let fits = rest.compare(BinOp::Ge, divisor, false);
                rest = Wide::select(fits, rest.minus(divisor), rest);
                (quotient << 1) | fits
            })
        });
        (Wide { low, high }, rest)
    }
}

/// Of `a - b`.
fn borrow<'c>(a: Word<'c>, b: Word<'c>) -> Word<'c> {
    if b.as_const() == Some(0) { a.flag(false) } else { a.below(b) }
}

/// A word with `bit` in each position.
fn filling(bit: Word) -> Word {
    bit.select(bit.as_u64().constant(-1), 0)
}
