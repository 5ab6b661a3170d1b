//! Conjunction and choice. The rewrites look one level into their operands.

use super::{Interval, Node, Op, Term, Terms};

impl Terms {
    pub fn as_and(&self, term: Term) -> Option<[Term; 2]> {
        let Node::And(operands) = self.node(term) else { return None };
        (!term.is_negated()).then_some(operands)
    }

    /// The condition, which is never negated, and the two sides.
    pub fn as_ite(&self, term: Term) -> Option<[Term; 3]> {
        let Node::Ite([cond, a, b]) = self.node(term) else { return None };
        Some([cond, a.negated_if(term.is_negated()), b.negated_if(term.is_negated())])
    }

    pub fn as_binary(&self, op: Op, term: Term) -> Option<[Term; 2]> {
        let Node::Binary(own, operands) = self.node(term) else { return None };
        (own == op && !term.is_negated()).then_some(operands)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (a.min(b), a.max(b));
        if a == Term::FALSE || a == !b {
            Term::FALSE
        } else if a == Term::TRUE || a == b {
            b
        } else {
            let simpler = self.simplify_and(a, b);
            simpler.unwrap_or_else(|| self.intern(Node::And([a, b]), Interval::BOOL))
        }
    }

    fn simplify_and(&mut self, older: Term, newer: Term) -> Option<Term> {
        if let Some(parts) = self.as_and(newer) {
            let denied = |term: Term| parts.contains(&!term);
            if denied(older) || self.as_and(older).is_some_and(|own| own.into_iter().any(denied)) {
                return Some(Term::FALSE);
            }
            return parts.contains(&older).then_some(newer);
        }
        let [x, y] = self.as_and(!newer)?;
        for (x, y) in [(x, y), (y, x)] {
            if older == !x {
                return Some(older);
            }
            if older == x {
                return Some(self.and(older, !y));
            }
            // This is how the guards of two branches rejoin.
            if self.as_and(!older).is_some_and(|own| own == [x, !y] || own == [!y, x]) {
                return Some(!x);
            }
        }
        None
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        !self.and(!a, !b)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        self.or(!a, b)
    }

    /// Whether the lists agree, as far as the shorter one goes.
    pub fn all_equal(&mut self, a: &[Term], b: &[Term]) -> Term {
        a.iter().zip(b).fold(Term::TRUE, |all, (&a, &b)| {
            let equal = self.eq(a, b);
            self.and(all, equal)
        })
    }

    pub fn ite(&mut self, cond: Term, a: Term, b: Term) -> Term {
        if cond.is_negated() {
            return self.ite(!cond, b, a);
        }
        if cond == Term::FALSE || a == b {
            return b;
        }
        let (a, b) = (self.cofactor(cond, a), self.cofactor(!cond, b));
        if a == b {
            return a;
        }
        if self.is_bool(a) && self.is_bool(b) {
            match (a, b) {
                (Term::TRUE, _) => return self.or(cond, b),
                (Term::FALSE, _) => return self.and(!cond, b),
                (_, Term::TRUE) => return self.or(!cond, a),
                (_, Term::FALSE) => return self.and(cond, a),
                _ if a.is_negated() => return !self.ite(cond, !a, !b),
                _ => {}
            }
        }
        // A value that is changed under two conditions needs one choice, not two.
        for (cond, nested, other) in [(cond, a, b), (!cond, b, a)] {
            if let Some([inner, x, y]) = self.as_ite(nested).filter(|ite| ite[1..].contains(&other))
            {
                let both = self.and(cond, inner.negated_if(x == other));
                return self.ite(both, if x == other { y } else { x }, other);
            }
        }
        self.intern(Node::Ite([cond, a, b]), self.interval(a).hull(self.interval(b)))
    }

    /// `term`, where `cond` holds.
    fn cofactor(&self, cond: Term, term: Term) -> Term {
        match self.as_ite(term) {
            _ if term == cond => Term::TRUE,
            _ if term == !cond => Term::FALSE,
            Some([own, a, _]) if own == cond => a,
            Some([own, _, b]) if own == !cond => b,
            _ => term,
        }
    }
}
