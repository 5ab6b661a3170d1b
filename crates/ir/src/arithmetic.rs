//! What the operators compute on constants.

use crate::{BinOp, Type, UnOp};

impl Type {
    /// The unsigned type of so many bits.
    pub fn unsigned(width: u32) -> Type {
        Type::Bits { width: width as u8, signed: false }
    }

    /// The bits of a fixed-width type, and 0 for any other.
    pub fn width(&self) -> u32 {
        if let Type::Bits { width, .. } = *self { width.into() } else { 0 }
    }

    /// Whether a cast to the fixed-width type `other` keeps every value of this one.
    pub fn fits_in(&self, other: &Type) -> bool {
        self.range()
            .is_some_and(|all| [*all.start(), *all.end()].iter().all(|&n| other.wrap(n) == n))
    }

    /// Reduces `value` modulo 2^width if this is a fixed-width type, and otherwise leaves it alone.
    pub fn wrap(&self, value: i128) -> i128 {
        match *self {
            Type::Bits { width, signed: true } => value << (128 - width) >> (128 - width),
            Type::Bits { width, signed: false } => value & ((1 << width) - 1),
            _ => value,
        }
    }

    fn exact_or_wrapped(&self, (value, overflowed): (i128, bool)) -> Option<i128> {
        (!overflowed || matches!(self, Type::Bits { .. })).then(|| self.wrap(value))
    }
}

impl UnOp {
    /// The result on an operand of type `ty`, or `None` if an `int` outgrows `i128`.
    pub fn apply(self, ty: &Type, a: i128) -> Option<i128> {
        match self {
            UnOp::Not => Some(1 - a),
            UnOp::Neg => ty.exact_or_wrapped(a.overflowing_neg()),
            UnOp::BitNot => Some(ty.wrap(!a)),
        }
    }
}

impl BinOp {
    /// The result on operands of type `ty`, or `None` if an `int` outgrows `i128`.
    ///
    /// Where the IR leaves the result open (a zero divisor, an overlong shift), it is 0.
    pub fn apply(self, ty: &Type, a: i128, b: i128) -> Option<i128> {
        let shift_fits = matches!(*ty, Type::Bits { width, .. } if (0..width.into()).contains(&b));
        let exact = |value: i128| (value, false);
        let result = match self {
            BinOp::Eq => return Some((a == b).into()),
            BinOp::Ne => return Some((a != b).into()),
            BinOp::Lt => return Some((a < b).into()),
            BinOp::Le | BinOp::Implies => return Some((a <= b).into()),
            BinOp::Gt => return Some((a > b).into()),
            BinOp::Ge => return Some((a >= b).into()),
            BinOp::And | BinOp::BitAnd => exact(a & b),
            BinOp::Or | BinOp::BitOr => exact(a | b),
            BinOp::BitXor => exact(a ^ b),
            BinOp::Add => a.overflowing_add(b),
            BinOp::Sub => a.overflowing_sub(b),
            BinOp::Mul => a.overflowing_mul(b),
            BinOp::Div | BinOp::Rem if b == 0 => exact(0),
            BinOp::Div if *ty == Type::Int => a.overflowing_div_euclid(b),
            BinOp::Rem if *ty == Type::Int => exact(a.wrapping_rem_euclid(b)),
            BinOp::Div => exact(a / b),
            BinOp::Rem => exact(a % b),
            BinOp::Shl | BinOp::Shr if !shift_fits => exact(0),
            BinOp::Shl => exact(a << b),
            BinOp::Shr => exact(a >> b),
        };
        ty.exact_or_wrapped(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const I8: Type = Type::Bits { width: 8, signed: true };
    const U64: Type = Type::Bits { width: 64, signed: false };

    #[test]
    fn int_division_is_euclidean_and_fixed_width_division_truncates() {
        assert_eq!(BinOp::Div.apply(&Type::Int, -7, 2), Some(-4));
        assert_eq!(BinOp::Rem.apply(&Type::Int, -7, -2), Some(1));
        assert_eq!(BinOp::Div.apply(&I8, -7, 2), Some(-3));
        assert_eq!(BinOp::Rem.apply(&I8, -7, 2), Some(-1));
    }

    #[test]
    fn fixed_width_types_wrap() {
        let max = u64::MAX.into();
        assert_eq!(BinOp::Add.apply(&I8, 127, 1), Some(-128));
        assert_eq!(BinOp::Div.apply(&I8, -128, -1), Some(-128));
        assert_eq!(BinOp::Mul.apply(&U64, max, max), Some(1));
        assert_eq!(UnOp::Neg.apply(&U64, 1), Some(max));
    }

    #[test]
    fn int_never_wraps() {
        assert_eq!(BinOp::Add.apply(&Type::Int, i128::MAX, 1), None);
    }
}
