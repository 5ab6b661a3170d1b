//! Reasoning on whole words, which settles at once what is hard on bits: that sums of equal values are equal.

use std::collections::BTreeSet;

use seqc_ir::Type;

use crate::{Op, Substitution, Term};

/// Into how many cases an equation between sums is taken apart.
const MAX_CASES: usize = 64;

/// A formula as the values that it gives some symbols, and what it says of the others.
pub struct Solved {
    /// No image has a symbol that is replaced.
    pub values: Substitution,
    /// Nor has this.
    pub rest: Term,
}

impl Solved {
    /// Solves the equations among the conjuncts of `formula`, each for its youngest symbol that `is_unknown`.
    pub fn of(formula: Term, is_unknown: impl Fn(Term) -> bool) -> Solved {
        let (mut values, mut rest) = (Substitution::default(), formula);
        loop {
            let before = rest;
            for conjunct in before.conjuncts() {
                let definitions = values.apply(conjunct).definitions().into_iter();
                if let Some(definition) = definitions.filter(|it| is_unknown(it.0)).max() {
                    let new = Substitution::from_iter([definition]);
                    let old = values.entries().map(|(symbol, value)| (symbol, new.apply(value)));
                    values = old.chain([definition]).collect();
                }
            }
            rest = values.apply(before);
            if rest == before {
                return Solved { values, rest };
            }
        }
    }
}

impl Term {
    /// Each symbol whose value it fixes, with that.
    fn definitions(self) -> Vec<(Term, Term)> {
        let atom = self.negated().unwrap_or(self);
        if atom.is_symbol() {
            return vec![(atom, (atom == self).into())];
        }
        let of_symbol = |(unknown, value): (Term, Term)| {
            let symbol = match unknown.node() {
                it if it.op == Op::Cast && it.args[0].ty().width() == it.ty.width() => it.args[0],
                _ => unknown,
            };
            let value = value.cast(&symbol.ty());
            (symbol.is_symbol() && !value.contains(symbol)).then_some((symbol, value))
        };
        self.solutions().into_iter().filter_map(of_symbol).collect()
    }

    /// The same formula. If it equates sums of a few choices, it is now a choice among equations.
    pub fn by_cases(self) -> Term {
        let node = self.node();
        let has_sum =
            node.op == Op::Equal && self.parts().any(|it| matches!(it.node().op, Op::Sum(..)));
        has_sum.then(|| self.cases(&mut { MAX_CASES })).flatten().unwrap_or(self)
    }

    fn cases(self, left: &mut usize) -> Option<Term> {
        let Some(cond) = self.choices().pop_first() else {
            *left = left.checked_sub(1)?;
            return Some(self);
        };
        let [then, otherwise] = [true, false].map(|it| self.deciding(cond, it));
        Some(cond.ite(then.cases(left)?, otherwise.cases(left)?))
    }

    /// The conditions of the choices that its sums are made of.
    fn choices(self) -> BTreeSet<Term> {
        let node = self.node();
        match node.op {
            Op::Ite => [node.args[0]].into(),
            Op::Sum(..) | Op::Cast | Op::Equal => {
                node.args.iter().flat_map(|it| it.choices()).collect()
            }
            _ => BTreeSet::new(),
        }
    }

    fn deciding(self, cond: Term, holds: bool) -> Term {
        debug_assert_eq!(cond.ty(), Type::Bool);
        Substitution::from_iter([(cond, holds.into())]).apply(self)
    }
}
