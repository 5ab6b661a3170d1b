//! Decides which assertions the verifier is to break. The rest become assumptions, or go.

use seqc_ir::{Builder, Claim, Cut, CutKind, Expr, Program, Property, Spec, StmtKind, Type};

use crate::legend::{CUT, Legend};
use crate::{PROPERTIES, PropertyPass, description_of};

/// What the sequential program is to fail on.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// A bug or a cut. [`Decoded::cut`](crate::Decoded::cut) tells which.
    Failure {
        /// Whether a bug against the program's spec counts.
        bugs: bool,
        /// The cuts that count. A run-time error that is not looked for is one of [`CutKind::Error`].
        cuts: &'a (dyn Fn(Cut) -> bool + Sync),
    },
    /// An execution that comes to an assertion, contract or invariant, checked or not.
    Assertion,
    /// An execution that posts a task.
    SecondTask,
}

impl Goal<'_> {
    /// A bug, and no cut.
    pub const BUG: Goal<'static> = Goal::Failure { bugs: true, cuts: &|_| false };

    /// The properties whose failure counts.
    pub(crate) fn properties(&self, spec: &Spec) -> impl Iterator<Item = &'static PropertyPass> {
        let has_bugs = matches!(self, Goal::Failure { bugs: true, .. });
        PROPERTIES.iter().filter(move |it| has_bugs && spec.checks(it.property))
    }

    pub(crate) fn includes(&self, cut: Cut) -> bool {
        matches!(self, Goal::Failure { cuts, .. } if cuts(cut))
    }

    pub(super) fn apply(&self, program: &mut Program, spec: &Spec, legend: &mut Legend) {
        program.rewrite(|b, stmt| match (&stmt.kind, self) {
            (StmtKind::Post { .. }, Goal::SecondTask) => b.assert(false, Claim::Assertion),
            (StmtKind::Assert(cond, claim), _) => self.assertion(b, cond, *claim, spec, legend),
            _ => b.keep(stmt),
        });
    }

    fn assertion(
        &self,
        b: &mut Builder,
        cond: &Expr,
        claim: Claim,
        spec: &Spec,
        legend: &mut Legend,
    ) {
        let kind = match (self, claim, claim.property()) {
            (_, Claim::Uncut(kind), _) => Some(kind),
            (Goal::Assertion, _, Some(Property::Assert)) => return b.assert(false, claim),
            (Goal::Failure { bugs: true, .. }, _, Some(it)) if spec.checks(it) => {
                return b.assert(cond, claim);
            }
            (_, _, Some(it)) if description_of(it).is_fatal => {
                (!spec.checks(it)).then_some(CutKind::Error)
            }
            _ => return,
        };
        let cut = b.span.zip(kind).map(|(span, kind)| Cut { span, kind });
        let Some(cut) = cut.filter(|&cut| self.includes(cut)) else { return b.assume(cond) };
        let index = legend.cuts.insert_full(cut).0 as u32;
        b.when(!cond.clone(), |b| {
            b.record(CUT, Expr::constant(index, &Type::Index(index + 1)));
            b.assert(false, Claim::Uncut(cut.kind));
        });
    }
}
