//! What the user is told beside the program: errors, warnings, and what the translation takes for granted.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use seqc_ir::{Assumptions, Diagnostic, Program, Severity, Span, Stmt, StmtKind};

/// Reported in one run.
const MAX_ERRORS: usize = 20;

#[derive(Default)]
pub struct Findings<'a> {
    pub diagnostics: Vec<Diagnostic>,
    /// The calls of functions that have neither body nor model.
    opaque: Vec<(Span, &'a str)>,
    /// The atomic operations that may ask for less than `seq_cst`.
    pub weak_orders: Vec<Span>,
}

impl<'a> Findings<'a> {
    /// Gives a statement that stands for the call until [`Findings::keep_live_calls`].
    pub fn note_opaque(&mut self, function: &'a str, span: Span) -> Stmt {
        self.opaque.push((span, function));
        Stmt { kind: StmtKind::Assume(true.into()), span: Some(span) }
    }

    /// Forgets the opaque calls that were pruned from `program`, since no execution gets there.
    pub fn keep_live_calls(&mut self, program: &mut Program) {
        let (calls, mut live) =
            (FxHashSet::from_iter(self.opaque.iter().map(|it| it.0)), FxHashSet::default());
        for proc in program.procs.iter_mut().filter(|_| !calls.is_empty()) {
            proc.rewrite(|b, stmt| match (&stmt.kind, stmt.span) {
                (StmtKind::Assume(cond), Some(span))
                    if cond.as_bool() == Some(true) && calls.contains(&span) =>
                {
                    _ = live.insert(span)
                }
                _ => b.keep(stmt),
            });
        }
        self.opaque.retain(|(span, _)| live.contains(span));
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Everything in the order of the source, and once.
    pub fn finish(self) -> (Vec<Diagnostic>, Assumptions) {
        let Findings { mut diagnostics, opaque, weak_orders } = self;
        diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|(span, _)| *span));
        diagnostics.dedup();
        diagnostics.truncate(MAX_ERRORS);
        let first_calls = opaque.into_iter().unique_by(|(_, name)| *name);
        let opaque = first_calls.map(|(span, name)| (span, name.into())).sorted().collect();
        let weak_orders = weak_orders.into_iter().sorted().dedup().collect();
        (diagnostics, Assumptions { opaque, weak_orders })
    }
}
