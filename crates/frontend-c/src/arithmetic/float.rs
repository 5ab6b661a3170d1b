//! The encodings of IEEE 754, and what can be read off them without arithmetic.

use seqc_ir::BinOp;

use super::Word;

/// The widths of the fields of a binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub exponent_bits: i128,
    pub fraction_bits: i128,
}

impl Format {
    pub const HALF: Format = Format { exponent_bits: 5, fraction_bits: 10 };
    pub const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
    pub const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: 52 };
    /// That of the x87, which also stores the bit before the fraction.
    pub const EXTENDED: Format = Format { exponent_bits: 15, fraction_bits: 63 };

    pub fn of_size(bytes: u64) -> Format {
        match bytes {
            2 => Format::HALF,
            4 => Format::SINGLE,
            8 => Format::DOUBLE,
            _ => Format::EXTENDED,
        }
    }

    /// The exponent field of infinities and NaNs.
    pub(super) fn special(self) -> i128 {
        (1 << self.exponent_bits) - 1
    }

    pub(super) fn bias(self) -> i128 {
        self.special() / 2
    }

    /// The bit of the fraction that makes a NaN quiet.
    fn quiet(self) -> i128 {
        1 << (self.fraction_bits - 1)
    }
}

/// The fields of a floating-point number.
#[derive(Clone, Copy)]
pub struct Float<'c> {
    pub format: Format,
    pub is_negative: Word<'c>,
    /// With its bias, as an `i32`.
    pub(super) exponent: Word<'c>,
    /// A `u64`.
    pub(super) fraction: Word<'c>,
}

impl<'c> Float<'c> {
    /// From words of 64 bits: two for the extended format, and otherwise one.
    pub fn decode(format: Format, words: &[Word<'c>]) -> Float<'c> {
        let top = if let [_, top] = *words { top } else { words[0] >> format.fraction_bits };
        let (is_negative, exponent) =
            (top.bit(format.exponent_bits), top.low(format.exponent_bits));
        let fraction = words[0].low(format.fraction_bits);
        Float { format, is_negative, exponent: exponent.as_i32(), fraction }
    }

    pub fn encode(self) -> Vec<Word<'c>> {
        let top = (self.is_negative.as_u64() << self.format.exponent_bits) | self.exponent;
        match self.format {
            Format::EXTENDED => vec![self.significand(), top],
            _ => vec![(top << self.format.fraction_bits) | self.fraction],
        }
    }

    /// The fraction, after the bit that normal numbers imply.
    pub(super) fn significand(self) -> Word<'c> {
        self.fraction | (self.exponent.differs(0).as_u64() << self.format.fraction_bits)
    }

    pub fn is_finite(self) -> Word<'c> {
        self.exponent.differs(self.format.special())
    }

    pub fn is_infinite(self) -> Word<'c> {
        !self.is_finite() & self.fraction.is(0)
    }

    pub fn is_nan(self) -> Word<'c> {
        !self.is_finite() & self.fraction.differs(0)
    }

    pub fn is_normal(self) -> Word<'c> {
        self.is_finite() & self.exponent.differs(0)
    }

    pub fn is_zero(self) -> Word<'c> {
        self.exponent.is(0) & self.fraction.is(0)
    }

    pub fn with_sign(self, is_negative: Word<'c>) -> Float<'c> {
        Float { is_negative, ..self }
    }

    pub fn negated(self) -> Float<'c> {
        self.with_sign(!self.is_negative)
    }

    /// `if cond { other } else { self }`.
    pub fn unless(self, cond: Word<'c>, other: Float<'c>) -> Float<'c> {
        Float {
            format: self.format,
            is_negative: cond.select(other.is_negative, self.is_negative),
            exponent: cond.select(other.exponent, self.exponent),
            fraction: cond.select(other.fraction, self.fraction),
        }
    }

    pub fn compare(self, op: BinOp, other: Float<'c>) -> Word<'c> {
        let is_ordered = !self.is_nan() & !other.is_nan();
        let are_zeros = self.is_zero() & other.is_zero();
        let is_same_sign = self.is_negative.is(other.is_negative);
        match op {
            BinOp::Eq => {
                let is_same = self.exponent.is(other.exponent) & self.fraction.is(other.fraction);
                is_ordered & (are_zeros | (is_same_sign & is_same))
            }
            BinOp::Ne => !self.compare(BinOp::Eq, other),
            BinOp::Lt => {
                let within =
                    self.is_negative.select(other.is_smaller(self), self.is_smaller(other));
                is_ordered & !are_zeros & is_same_sign.select(within, self.is_negative)
            }
            BinOp::Gt => other.compare(BinOp::Lt, self),
            BinOp::Le => is_ordered & !other.compare(BinOp::Lt, self),
            _ => other.compare(BinOp::Le, self),
        }
    }

    /// In magnitude.
    pub(super) fn is_smaller(self, other: Float<'c>) -> Word<'c> {
        let by_fraction = self.fraction.below(other.fraction);
        self.exponent.is(other.exponent).select(by_fraction, self.exponent.below(other.exponent))
    }

    /// With its sign, as are the next two.
    pub(super) fn zero(self) -> Float<'c> {
        self.with_fields(0, 0)
    }

    pub(super) fn infinity(self) -> Float<'c> {
        self.with_fields(self.format.special(), 0)
    }

    /// Of a NaN.
    pub(super) fn quieted(self) -> Float<'c> {
        Float { fraction: self.fraction | self.format.quiet(), ..self }
    }

    /// The NaN that x86 gives for an invalid operation.
    pub(super) fn invalid(self) -> Float<'c> {
        self.infinity().quieted().with_sign(self.is_negative.flag(true))
    }

    fn with_fields(self, exponent: i128, fraction: i128) -> Float<'c> {
        let (exponent, fraction) =
            (self.exponent.constant(exponent), self.fraction.constant(fraction));
        Float { exponent, fraction, ..self }
    }
}
