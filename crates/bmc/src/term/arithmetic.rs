//! Arithmetic and comparison of terms.

use super::{Interval, Node, Op, Term, Terms};

/// How deep a choice among constants may be for each of them to be compared separately.
const MAX_CHOICE_DEPTH: u8 = 48;

impl Terms {
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Eq, a, b)
    }

    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Lt, a, b)
    }

    pub fn neg(&mut self, a: Term) -> Term {
        self.binary(Op::Sub, Term::ZERO, a)
    }

    /// `a` modulo 2^`width`.
    pub fn wrap(&mut self, a: Term, width: u32, signed: bool) -> Term {
        if Interval::of_width(width, signed).covers(self.interval(a)) {
            return a;
        }
        let width = self.constant(width.into());
        self.binary(Op::Wrap { signed }, a, width)
    }

    /// A term from 0 to `high`, which equals `a` whenever `a` is in that range.
    pub fn confine(&mut self, a: Term, high: i128) -> Term {
        let low_bits = self.wrap(a, Interval::up_to(high).width(), false);
        let high = self.constant(high);
        self.binary(Op::Min, low_bits, high)
    }

    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        let interval = op.interval(self.interval(a), self.interval(b));
        if let Some(value) = interval.as_point() {
            return self.constant(value);
        }
        let rank = |term| (self.as_const(term).is_some(), term);
        let (a, b) = if op.is_commutative() && rank(b) < rank(a) { (b, a) } else { (a, b) };
        let node = Node::Binary(op, [a, b]);
        if let Some(&term) = self.built.get(&node) {
            return term;
        }
        let term = (self.simplify(op, a, b))
            .or_else(|| self.simplify_by_constant(op, a, self.as_const(b)?))
            .or_else(|| self.distribute(op, a, b))
            .unwrap_or_else(|| self.push(node, interval));
        self.built.insert(node, term);
        term
    }

    fn simplify(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (left, right) = (self.interval(a), self.interval(b));
        let are_bools = self.is_bool(a) && self.is_bool(b);
        let ((base_a, offset_a), (base_b, offset_b)) = (self.split(a), self.split(b));
        Some(match op {
            Op::Eq | Op::Lt | Op::Sub if base_a == base_b => {
                self.constant(op.apply(offset_a, offset_b))
            }
            Op::Eq if are_bools => self.ite(a, b, !b),
            Op::Lt if are_bools => self.and(!a, b),
            Op::BitAnd if are_bools => self.and(a, b),
            Op::BitOr if are_bools => self.or(a, b),
            Op::BitXor if are_bools => self.ite(a, !b, b),
            Op::BitAnd | Op::BitOr if a == b => a,
            Op::BitXor if a == b => Term::ZERO,
            Op::Min if left.high <= right.low => a,
            Op::Rem if left.high < right.low => a,
            Op::Wrap { signed } if Interval::of_width(right.low as u32, signed).covers(left) => a,
            _ => return None,
        })
    }

    fn simplify_by_constant(&mut self, op: Op, a: Term, b: i128) -> Option<Term> {
        let (base, offset) = self.split(a);
        let is_power_of_two = b > 0 && b.count_ones() == 1;
        let (op, a, b) = match op {
            Op::Add | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr if b == 0 => return Some(a),
            Op::Mul if b == 1 => return Some(a),
            Op::Sub => (Op::Add, a, -b),
            Op::Add if offset != 0 => (op, base, b + offset),
            Op::Eq | Op::Lt if offset != 0 => (op, base, b - offset),
            Op::Div if is_power_of_two => (Op::Shr, a, b.ilog2().into()),
            Op::Rem if is_power_of_two => (Op::BitAnd, a, b - 1),
            _ => return None,
        };
        let b = self.constant(b);
        Some(self.binary(op, a, b))
    }

    /// `term` as the sum of another and a constant.
    fn split(&self, term: Term) -> (Term, i128) {
        let sum = self.as_binary(Op::Add, term);
        sum.and_then(|[base, offset]| Some((base, self.as_const(offset)?))).unwrap_or((term, 0))
    }

    /// Compares a constant with a choice of constants by their conditions alone, with no bits.
    fn distribute(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let choice = match (self.as_const(a), self.as_const(b)) {
            (None, Some(_)) => a,
            (Some(_), None) => b,
            _ => return None,
        };
        if !matches!(op, Op::Eq | Op::Lt) || self.choice_depth(choice) > MAX_CHOICE_DEPTH {
            return None;
        }
        let as_bool = self.is_bool(choice).then_some([choice, Term::ONE, Term::ZERO]);
        let [cond, x, y] = as_bool.or_else(|| self.as_ite(choice))?;
        let [x, y] = [x, y].map(|side| {
            if choice == a { self.binary(op, side, b) } else { self.binary(op, a, side) }
        });
        Some(self.ite(cond, x, y))
    }
}
