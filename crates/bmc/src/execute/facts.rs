//! What the branches and assumptions on a path say about terms.

use seqc_ir::Trie;

use crate::term::{Op, Term, Terms};

/// How many terms one query or one update may visit. Conditions can be as long as the execution.
const MAX_VISITED_TERMS: usize = 24;

/// The nodes that are known to be constant, each with its constant.
#[derive(Clone, Default)]
pub struct Facts(Trie<Term>);

impl Facts {
    /// Notes that `cond` holds. False if it is found that it cannot.
    pub fn learn(&mut self, terms: &Terms, cond: Term) -> bool {
        let mut lessons = vec![cond];
        for _ in 0..MAX_VISITED_TERMS {
            let Some(cond) = lessons.pop() else { break };
            match self.get(terms, cond) {
                Some(Term::FALSE) => return false,
                Some(_) => continue,
                None => self.set(cond, Term::TRUE),
            }
            if let Some(parts) = terms.as_and(cond) {
                lessons.extend(parts);
            } else if let Some([a, b]) = terms.as_and(!cond) {
                let holds = |part| self.get(terms, part) == Some(Term::TRUE);
                lessons.extend([(a, !b), (b, !a)].into_iter().filter(|p| holds(p.0)).map(|p| p.1));
            } else if let Some([a, b]) = terms.as_binary(Op::Eq, cond)
                && terms.as_const(b).is_some()
            {
                self.set(a, b);
            }
        }
        true
    }

    /// A term that is no more complex than `term`, and equal to it on this path.
    pub fn simplify(&self, terms: &Terms, mut term: Term) -> Term {
        for _ in 0..MAX_VISITED_TERMS {
            if let Some(constant) = self.get(terms, term) {
                return constant;
            }
            term = match terms.as_ite(term) {
                Some([cond, a, b]) => {
                    match self.get(terms, cond).or_else(|| self.reduce(terms, cond)) {
                        Some(Term::TRUE) => a,
                        Some(Term::FALSE) => b,
                        _ => break,
                    }
                }
                None if let Some(rest) = self.reduce(terms, term) => rest,
                None => break,
            };
        }
        term
    }

    /// Forgets whatever `a` and `b` disagree on.
    pub fn forget_differences(&mut self, a: &Facts, b: &Facts) {
        for (node, ..) in a.0.differences(&b.0) {
            self.0.set(node, None);
        }
    }

    /// What remains of a conjunction, or its negation, of which a part is known.
    fn reduce(&self, terms: &Terms, term: Term) -> Option<Term> {
        let [a, b] = terms.as_and(Term::at(term.index()))?;
        let rest = match (self.get(terms, a), self.get(terms, b)) {
            (None, None) => return None,
            (Some(Term::FALSE), _) | (_, Some(Term::FALSE)) => Term::FALSE,
            (Some(_), known) => known.unwrap_or(b),
            (None, Some(_)) => a,
        };
        Some(rest.negated_if(term.is_negated()))
    }

    fn get(&self, terms: &Terms, term: Term) -> Option<Term> {
        if terms.as_const(term).is_some() {
            return Some(term);
        }
        Some(self.0.get(term.index())?.negated_if(term.is_negated()))
    }

    fn set(&mut self, term: Term, constant: Term) {
        self.0.set(term.index(), Some(constant.negated_if(term.is_negated())));
    }
}
