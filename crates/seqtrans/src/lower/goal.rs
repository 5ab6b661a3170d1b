//! Decides which assertions the verifier is to break. The rest become assumptions, or go.

use std::collections::BTreeSet;

use seqc_ir::{Builder, Claim, Cut, CutKind, Expr, Program, Property, StmtKind, Type};

use crate::legend::{CUT, Legend};

/// What the sequential program is to fail on.
#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    /// A bug against one of these properties.
    Bugs(&'a [Property]),
    /// An execution that an unwinding bound cuts, at a place other than these.
    Cuts(&'a BTreeSet<Cut>),
    /// An execution that a run-time error ends. Its place is told as that of a cut.
    Errors,
    /// An execution that comes to an assertion, contract or invariant.
    Assertions,
}

impl Goal<'_> {
    pub(crate) fn includes(self, property: Property) -> bool {
        matches!(self, Goal::Bugs(properties) if properties.contains(&property))
    }
}

pub fn aim_at(program: &mut Program, goal: &Goal, legend: &mut Legend) {
    program.rewrite(|b, stmt| {
        let StmtKind::Assert(cond, claim) = &stmt.kind else { return b.keep(stmt) };
        match (goal, claim.property(), stmt.span) {
            (Goal::Bugs(checked), Some(property), _) if checked.contains(&property) => b.keep(stmt),
            (Goal::Assertions, Some(Property::Assert), _) => b.assert(false, *claim),
            (Goal::Cuts(known), None, Some(span))
                if let Claim::Uncut(kind) = *claim
                    && !known.contains(&Cut { span, kind }) =>
            {
                fail_as_cut(b, cond, Cut { span, kind }, legend)
            }
            (Goal::Errors, Some(Property::Runtime), Some(span)) => {
                fail_as_cut(b, cond, Cut { span, kind: CutKind::Error }, legend)
            }
            (_, Some(Property::Assert), _) => {}
            _ => b.assume(cond),
        }
    });
}

fn fail_as_cut(b: &mut Builder, cond: &Expr, cut: Cut, legend: &mut Legend) {
    let index = legend.cuts.insert_full(cut).0 as u32;
    b.when(!cond.clone(), |b| {
        b.record(CUT, Expr::constant(index, &Type::Index(index + 1)));
        b.assert(false, Claim::Uncut(cut.kind));
    });
}
