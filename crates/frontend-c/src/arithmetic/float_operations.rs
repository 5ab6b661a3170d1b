//! The arithmetic of IEEE 754, with the NaNs that SSE gives. It needs a few spare bits, which the extended format lacks.

use seqc_ir::BinOp;

use super::rounding::{Unpacked, exceeds_half, shift_sticky};
use super::{Float, Wide, Word};

/// How a number becomes a whole one.
#[derive(Clone, Copy)]
pub enum Rounding {
    Down,
    Up,
    TowardsZero,
    TiesAway,
    TiesToEven,
}

impl<'c> Float<'c> {
    /// Gives nothing for an operator that takes only integers.
    pub fn apply(self, op: BinOp, other: Float<'c>) -> Option<Float<'c>> {
        let (result, is_invalid) = match op {
            BinOp::Add => self.sum(other),
            BinOp::Sub => self.sum(other.negated()),
            BinOp::Mul => self.product(other),
            BinOp::Div => self.quotient(other),
            _ => return None,
        };
        let result = result.unless(is_invalid, self.invalid());
        Some(result.unless(other.is_nan(), other.quieted()).unless(self.is_nan(), self.quieted()))
    }

    /// This and the next two take no NaN, and also say whether the operation is invalid.
    fn sum(self, other: Float<'c>) -> (Float<'c>, Word<'c>) {
        let swaps = self.is_smaller(other);
        let (large, small) = (self.unless(swaps, other), other.unless(swaps, self));
        let (a, b) = (large.unpack_raw(), small.unpack_raw());
        let subtracts = self.is_negative ^ other.is_negative;
        let addend = shift_sticky(b.significand >> 1, a.exponent - b.exponent);
        let significand = (a.significand >> 1) + subtracts.select(-addend, addend);
        let is_negative = a.is_negative & !(subtracts & significand.is(0));
        let exact = Unpacked { is_negative, exponent: a.exponent + 1, significand };
        let sum = exact.normalised(63).round(self.format).unless(large.is_infinite(), large);
        (sum, subtracts & small.is_infinite())
    }

    fn product(self, other: Float<'c>) -> (Float<'c>, Word<'c>) {
        let (a, b) = (self.unpack(), other.unpack());
        let Wide { low, high } = Wide::product(a.significand, b.significand);
        let exact = Unpacked {
            is_negative: a.is_negative ^ b.is_negative,
            exponent: a.exponent + b.exponent + 1,
            significand: high | low.differs(0),
        };
        let finite = exact.normalised(1).round(self.format);
        let is_infinite = self.is_infinite() | other.is_infinite();
        let is_invalid = is_infinite & (self.is_zero() | other.is_zero());
        (finite.unless(is_infinite, finite.infinity()), is_invalid)
    }

    fn quotient(self, other: Float<'c>) -> (Float<'c>, Word<'c>) {
        let (a, b) = (self.unpack(), other.unpack());
        // The first digit may be zero, and the last is for rounding.
        let digits = self.format.fraction_bits + 3;
        let (mut rest, divisor) = (a.significand >> 1, b.significand >> 1);
        let mut quotient = rest.constant(0);
        for _ in 0..digits {
            let fits = rest.at_least(divisor);
            rest = fits.select(rest - divisor, rest) << 1;
            quotient = (quotient << 1) | fits;
        }
        let exact = Unpacked {
            is_negative: a.is_negative ^ b.is_negative,
            exponent: a.exponent - b.exponent,
            significand: (quotient << (64 - digits)) | rest.differs(0),
        };
        let finite = exact.normalised(1).round(self.format);
        let is_infinite = self.is_infinite() | other.is_zero();
        let is_zero = self.is_zero() | other.is_infinite();
        let quotient = finite.unless(is_infinite, finite.infinity()).unless(is_zero, finite.zero());
        (quotient, is_infinite & is_zero)
    }

    pub fn square_root(self) -> Float<'c> {
        let Unpacked { is_negative, exponent, significand } = self.unpack();
        let radicand = exponent.bit(0).select(significand, significand >> 1);
        let digits = self.format.fraction_bits + 2;
        let (mut root, mut rest) = (radicand.constant(0), radicand.constant(0));
        for digit in 0..digits {
            rest = (rest << 2) | ((radicand << (2 * digit)) >> 62);
            let trial = (root << 2) | 1;
            let fits = rest.at_least(trial);
            rest = fits.select(rest - trial, rest);
            root = (root << 1) | fits;
        }
        let significand = (root << (64 - digits)) | rest.differs(0);
        Unpacked { is_negative, exponent: exponent >> 1, significand }
            .round(self.format)
            .unless(self.is_infinite(), self)
            .unless(is_negative & !self.is_zero(), self.invalid())
            .unless(self.is_nan(), self.quieted())
    }

    /// This works in every format.
    pub fn to_integral(self, rounding: Rounding) -> Float<'c> {
        let number @ Unpacked { is_negative, exponent, significand } = self.unpack_raw();
        let whole = number.whole();
        let fraction = exponent
            .at_least(-1)
            .select(significand << (exponent + 1).low(6), significand.differs(0));
        let grows = match rounding {
            Rounding::Down => is_negative & fraction.differs(0),
            Rounding::Up => !is_negative & fraction.differs(0),
            Rounding::TowardsZero => whole.flag(false),
            Rounding::TiesAway => fraction.bit(63),
            Rounding::TiesToEven => exceeds_half(fraction, whole.bit(0)),
        };
        Unpacked::integer(is_negative, whole + grows)
            .round(self.format)
            .unless(!self.fits(self.format.fraction_bits), self)
            .unless(self.is_nan(), self.quieted())
    }
}
