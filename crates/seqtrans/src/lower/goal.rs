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
        let counts = |property| self.properties(spec).any(|it| it.property == property);
        program.rewrite(|b, stmt| {
            let (cond, claim) = match (&stmt.kind, self) {
                (StmtKind::Assert(cond, claim), _) => (cond, *claim),
                (StmtKind::Post { .. }, Goal::SecondTask) => {
                    return b.assert(false, Claim::Assertion);
                }
                _ => return b.keep(stmt),
            };
            let kind = match (claim.property(), self) {
                _ if let Claim::Uncut(kind) = claim => Some(kind),
                (Some(Property::Assert), Goal::Assertion) => return b.assert(false, claim),
                // It only marks an assertion as reached.
                _ if stmt.span.is_none() && cond.as_bool() == Some(true) => return,
                (Some(it), _) if counts(it) => return b.keep(stmt),
                (Some(it), _) if description_of(it).is_fatal => {
                    (!spec.checks(it)).then_some(CutKind::Error)
                }
                _ => return,
            };
            match stmt.span.zip(kind).map(|(span, kind)| Cut { span, kind }) {
                Some(cut) if self.includes(cut) => fail_as_cut(b, cond, cut, legend),
                _ => b.assume(cond),
            }
        });
    }
}

fn fail_as_cut(b: &mut Builder, cond: &Expr, cut: Cut, legend: &mut Legend) {
    let index = legend.cuts.insert_full(cut).0 as u32;
    b.when(!cond.clone(), |b| {
        b.record(CUT, Expr::constant(index, &Type::Index(index + 1)));
        b.assert(false, Claim::Uncut(cut.kind));
    });
}
