//! Finite numbers of no format, and the conversions that go through them.

use super::{Float, Format, Wide, Word};

/// `significand * 2^(exponent - 63)`, with a sign.
///
/// The lowest bit may be sticky: it is then set if anything below it was lost, which is all that rounding needs.
#[derive(Clone, Copy)]
pub struct Unpacked<'c> {
    pub is_negative: Word<'c>,
    /// An `i32`.
    pub exponent: Word<'c>,
    /// A `u64`.
    pub significand: Word<'c>,
}

impl<'c> Unpacked<'c> {
    pub fn integer(is_negative: Word<'c>, magnitude: Word<'c>) -> Unpacked<'c> {
        let exponent = magnitude.as_i32().constant(63);
        Unpacked { is_negative, exponent, significand: magnitude }.normalised(63)
    }

    /// With the top bit set, unless it is zero. It has at most so many leading zeros.
    pub fn normalised(mut self, zeros: i128) -> Unpacked<'c> {
        for step in [32, 16, 8, 4, 2, 1].into_iter().filter(|&step| step <= zeros) {
            let has_room = (self.significand >> (64 - step)).is(0);
            self.significand = has_room.select(self.significand << step, self.significand);
            self.exponent = self.exponent - has_room.select(self.exponent.constant(step), 0);
        }
        self
    }

    /// To nearest, and ties to even. It must be normalised.
    pub fn round(self, format: Format) -> Float<'c> {
        let Unpacked { is_negative, significand, .. } = self;
        let (biased, spare) = (self.exponent + format.bias(), 63 - format.fraction_bits);
        let is_tiny = biased.below(1);
        let aligned = is_tiny.select(shift_sticky(significand, -biased + 1), significand);
        let kept = aligned >> spare;
        let rounded = kept + exceeds_half(aligned << (64 - spare), kept.bit(0));
        let carried = biased + (rounded >> (format.fraction_bits + 1));
        let exponent = is_tiny.select((rounded >> format.fraction_bits).as_i32(), carried);
        let fraction = rounded.low(format.fraction_bits);
        let float = Float { format, is_negative, exponent, fraction };
        float
            .unless(exponent.at_least(format.special()), float.infinity())
            .unless(significand.is(0), float.zero())
    }

    /// The magnitude without its fraction, if that fits 64 bits.
    pub fn whole(self) -> Word<'c> {
        let whole = self.significand >> (-self.exponent + 63).low(6);
        self.exponent.at_least(0).select(whole, 0)
    }
}

/// `word >> count`, whose lowest bit is sticky.
pub fn shift_sticky<'c>(word: Word<'c>, count: Word<'c>) -> Word<'c> {
    let count = count.below(63).select(count.low(6), 63);
    let shifted = word >> count;
    shifted | (shifted << count).differs(word)
}

/// Whether a fraction of 64 bits rounds up to nearest. A tie does if `breaks_tie`.
pub fn exceeds_half<'c>(fraction: Word<'c>, breaks_tie: Word<'c>) -> Word<'c> {
    fraction.bit(63) & (breaks_tie | fraction.low(63).differs(0))
}

impl<'c> Float<'c> {
    /// Of a finite number. A subnormal one is left with leading zeros.
    pub(super) fn unpack_raw(self) -> Unpacked<'c> {
        let exponent = (self.exponent | self.exponent.is(0)) - self.format.bias();
        let significand = self.significand() << (63 - self.format.fraction_bits);
        Unpacked { is_negative: self.is_negative, exponent, significand }
    }

    pub(super) fn unpack(self) -> Unpacked<'c> {
        self.unpack_raw().normalised(self.format.fraction_bits)
    }

    pub fn from_integer(format: Format, integer: Wide<'c>, is_signed: bool) -> Float<'c> {
        let is_negative = integer.is_negative(is_signed);
        let Wide { low, high } = integer.negated_if(is_negative);
        let top = Unpacked::integer(is_negative, high);
        let aligned = Wide { low, high }.shift_left((-top.exponent + 63).as_u64());
        let significand = aligned.high | aligned.low.differs(0);
        let large = Unpacked { exponent: top.exponent + 64, significand, ..top };
        large.round(format).unless(high.is(0), Unpacked::integer(is_negative, low).round(format))
    }

    /// Of an integer of at most 64 bits.
    pub fn from_word(format: Format, word: Word<'c>) -> Float<'c> {
        let (is_negative, bits) = (word.below(0), word.as_u64());
        Unpacked::integer(is_negative, is_negative.select(-bits, bits)).round(format)
    }

    pub fn convert(self, format: Format) -> Float<'c> {
        let finite = self.unpack().round(format);
        let payload =
            (self.fraction << (63 - self.format.fraction_bits)) >> (63 - format.fraction_bits);
        let nan = Float { fraction: payload, ..finite.infinity() }.quieted();
        finite.unless(self.is_infinite(), finite.infinity()).unless(self.is_nan(), nan)
    }

    /// Whether its magnitude is below `2^bits`.
    pub fn fits(self, bits: i128) -> Word<'c> {
        self.is_finite() & self.exponent.below(self.format.bias() + bits)
    }

    /// Rounds towards zero, and wraps. The magnitude must fit 64 bits.
    pub fn to_word(self) -> Word<'c> {
        let whole = self.unpack_raw().whole();
        self.is_negative.select(-whole, whole)
    }

    /// The same, for 128 bits.
    pub fn to_wide(self) -> Wide<'c> {
        let Unpacked { exponent, significand, .. } = self.unpack_raw();
        let top = Wide { low: significand.constant(0), high: significand };
        let whole = top.shift_right((-exponent + 127).as_u64(), false);
        Wide::select(exponent.below(0), Wide { high: top.low, ..top }, whole)
            .negated_if(self.is_negative)
    }
}
