//! The IR's operators, in terms of those on mathematical integers.
//!
//! Operands fit 64 bits. An `int` result is exact, and the caller checks that it fits.

use seqc_ir::{BinOp, Type, UnOp};

use super::{Op, Term, Terms};

impl Terms {
    /// Brings the exact result of an operation into the range of `ty`.
    pub fn convert(&mut self, exact: Term, ty: &Type) -> Term {
        match *ty {
            Type::Bits { width, signed } => self.wrap(exact, width.into(), signed),
            Type::Index(size) => self.confine(exact, i128::from(size) - 1),
            _ => exact,
        }
    }

    pub fn apply_unary(&mut self, op: UnOp, ty: &Type, a: Term) -> Term {
        let exact = match op {
            UnOp::Not => !a,
            UnOp::Neg => self.neg(a),
            UnOp::BitNot => {
                let ones = self.constant(ty.wrap(-1));
                self.binary(Op::BitXor, a, ones)
            }
        };
        self.convert(exact, ty)
    }

    /// `ty` is the type of the operands.
    pub fn apply_binary(&mut self, op: BinOp, ty: &Type, a: Term, b: Term) -> Term {
        let exact = match op {
            BinOp::And => return self.and(a, b),
            BinOp::Or => return self.or(a, b),
            BinOp::Implies => return self.implies(a, b),
            BinOp::Eq => return self.eq(a, b),
            BinOp::Ne => return !self.eq(a, b),
            BinOp::Lt => return self.lt(a, b),
            BinOp::Le => return !self.lt(b, a),
            BinOp::Gt => return self.lt(b, a),
            BinOp::Ge => return !self.lt(a, b),
            BinOp::Add => self.binary(Op::Add, a, b),
            BinOp::Sub => self.binary(Op::Sub, a, b),
            BinOp::Mul => {
                // A product of two `u64` can outgrow `i128`. That of two `i64` has the same low bits.
                let [a, b] = [a, b].map(|factor| self.wrap(factor, 64, true));
                self.binary(Op::Mul, a, b)
            }
            BinOp::Div | BinOp::Rem => {
                let (quotient, remainder) =
                    if *ty == Type::Int { self.euclidean(a, b) } else { self.truncating(a, b) };
                if op == BinOp::Div { quotient } else { remainder }
            }
            BinOp::BitAnd => self.binary(Op::BitAnd, a, b),
            BinOp::BitOr => self.binary(Op::BitOr, a, b),
            BinOp::BitXor => self.binary(Op::BitXor, a, b),
            BinOp::Shl => self.shift(Op::Shl, ty, a, b),
            BinOp::Shr => self.shift(Op::Shr, ty, a, b),
        };
        self.convert(exact, ty)
    }

    fn shift(&mut self, op: Op, ty: &Type, a: Term, count: Term) -> Term {
        let &Type::Bits { width, .. } = ty else { unreachable!("only fixed widths are shifted") };
        let confined = self.confine(count, i128::from(width) - 1);
        let is_valid = self.eq(count, confined);
        let shifted = self.binary(op, a, confined);
        self.ite(is_valid, shifted, Term::ZERO)
    }

    fn neg_if(&mut self, cond: Term, a: Term) -> Term {
        let negated = self.neg(a);
        self.ite(cond, negated, a)
    }

    /// Whether `a` is negative, and its absolute value.
    fn sign_and_magnitude(&mut self, a: Term) -> (Term, Term) {
        let is_negative = self.lt(a, Term::ZERO);
        let magnitude = self.neg_if(is_negative, a);
        (is_negative, self.confine(magnitude, self.interval(a).magnitude()))
    }

    fn truncating(&mut self, a: Term, b: Term) -> (Term, Term) {
        let (a_is_negative, a) = self.sign_and_magnitude(a);
        let (b_is_negative, b) = self.sign_and_magnitude(b);
        let (quotient, remainder) = (self.binary(Op::Div, a, b), self.binary(Op::Rem, a, b));
        let signs_differ = !self.eq(a_is_negative, b_is_negative);
        (self.neg_if(signs_differ, quotient), self.neg_if(a_is_negative, remainder))
    }

    fn euclidean(&mut self, a: Term, b: Term) -> (Term, Term) {
        let (quotient, remainder) = self.truncating(a, b);
        let (b_is_negative, b) = self.sign_and_magnitude(b);
        let overshot = self.lt(remainder, Term::ZERO);
        let step = self.neg_if(b_is_negative, overshot);
        let raised = self.binary(Op::Add, remainder, b);
        let remainder = self.ite(overshot, raised, remainder);
        let greatest = (self.interval(b).high - 1).max(0);
        (self.binary(Op::Sub, quotient, step), self.confine(remainder, greatest))
    }
}
