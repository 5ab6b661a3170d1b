//! Offsets as sums, so that bounds and keys can be stated of an index itself.

use seqc_ir::fold::{self, cast, number, with};
use seqc_ir::{BinOp, Expr, Type};

use crate::analysis::{AbstractAddress, Subscript};
use crate::interval::{Interval, OFFSET, bits_for};
use crate::plan::Arena;

/// Terms up to this large add up without wrapping around, and no object is as large.
const MAX_TERM: i128 = 1 << 56;

/// `constant + value * stride + ...`, as a mathematical integer.
#[derive(Clone, Debug)]
pub struct Offset {
    constant: i128,
    terms: Vec<Subscript>,
}

impl Offset {
    pub fn constant(constant: i128) -> Offset {
        Offset { constant, terms: Vec::new() }
    }

    /// The member of `starts` that has this position.
    pub fn nth(starts: Interval, position: &Expr) -> Offset {
        let values = Interval::new(0, starts.count() - 1, 1);
        let term = Subscript { value: position.clone(), stride: starts.step, length: None, values };
        Offset { constant: starts.low, terms: vec![term] }
    }

    /// From the address's base.
    pub fn displacement(addr: &AbstractAddress) -> Offset {
        let terms = addr.indexes.iter().filter(|index| index.stride > 0).cloned();
        Offset { constant: addr.offset, terms: terms.collect() }
    }

    /// From the start of the instance in whose slot the address's base lies, at one of `bases`.
    pub fn within(arena: &Arena, addr: &AbstractAddress, bases: Interval) -> Offset {
        let mut offset = Offset::displacement(addr);
        if let Some(base) = bases.single() {
            return offset.plus(base);
        }
        let low_bits = Type::unsigned(arena.slot_bits());
        let value = cast(&cast(&addr.base, &low_bits), &OFFSET);
        let values = Interval::of_type(&low_bits);
        offset.terms.push(Subscript { value, stride: 1, length: None, values });
        offset.plus(-arena.before)
    }

    pub fn plus(&self, constant: i128) -> Offset {
        Offset { constant: self.constant + constant, terms: self.terms.clone() }
    }

    /// Its low bits.
    pub fn as_type(&self, ty: &Type) -> Expr {
        let terms =
            self.terms.iter().map(|term| with(BinOp::Mul, &cast(&term.value, ty), term.stride));
        let sum = terms.fold(number(0, ty), |sum, term| fold::binary(BinOp::Add, &sum, &term));
        if self.constant < 0 {
            with(BinOp::Sub, &sum, -self.constant)
        } else {
            with(BinOp::Add, &sum, self.constant)
        }
    }

    pub fn is_between(&self, low: i128, high: i128) -> Expr {
        let (low, high) = (low - self.constant, high - self.constant);
        match &self.terms[..] {
            [] => (low..=high).contains(&0).into(),
            [Subscript { value, stride, values, .. }] => {
                is_between(value, *values, -(-low).div_euclid(*stride), high.div_euclid(*stride))
            }
            terms => {
                let bounded = terms.iter().map(|Subscript { value, stride, values, .. }| {
                    is_between(value, *values, -MAX_TERM / stride, MAX_TERM / stride)
                });
                let sum = self.plus(-self.constant).as_type(&OFFSET);
                let sums = terms.iter().map(|term| term.values.times(term.stride));
                let sums = sums.fold(Interval::ZERO, Interval::plus).wrapped(&OFFSET);
                fold::all(bounded.chain([is_between(&sum, sums, low, high)]))
            }
        }
    }

    /// Whether it is a multiple of `step` away from `first`. It must be at least that.
    pub fn is_congruent(&self, first: i128, step: i128, bits: u32) -> Expr {
        if step <= 1 {
            return true.into();
        }
        let distance = self.plus(-first).as_type(&Type::unsigned(bits.max(bits_for(step + 1))));
        let rest = if step.count_ones() == 1 {
            with(BinOp::BitAnd, &distance, step - 1)
        } else {
            with(BinOp::Rem, &distance, step)
        };
        with(BinOp::Eq, &rest, 0)
    }

    /// Which of `starts` it is, given that it is one of them.
    pub fn position(&self, starts: Interval, ty: &Type) -> Expr {
        let (mut distance, step) = (self.plus(-starts.low), starts.step);
        if distance.constant % step == 0
            && distance.terms.iter().all(|term| term.stride % step == 0)
        {
            distance.constant /= step;
            distance.terms.iter_mut().for_each(|term| term.stride /= step);
            return distance.as_type(ty);
        }
        let distance = distance.as_type(&Type::unsigned(bits_for(starts.high - starts.low + 1)));
        let position = match step.count_ones() {
            1 => with(BinOp::Shr, &distance, step.ilog2()),
            _ => with(BinOp::Div, &distance, step),
        };
        cast(&position, ty)
    }
}

/// `low <= value && value <= high`, without what its `values` already say.
pub fn is_between(value: &Expr, values: Interval, low: i128, high: i128) -> Expr {
    if values.clip(low, high).is_none() {
        return false.into();
    }
    let above = (values.low < low).then(|| with(BinOp::Ge, value, low));
    let below = (values.high > high).then(|| with(BinOp::Le, value, high));
    fold::all(above.into_iter().chain(below))
}
