//! What the user is told beside the program: errors, warnings, and what the translation takes for granted.

use indexmap::IndexMap;
use itertools::Itertools;
use seqc_ir::{Assumptions, Diagnostic, Severity, Span};

/// Reported in one run.
const MAX_ERRORS: usize = 20;

#[derive(Default)]
pub struct Findings<'a> {
    pub diagnostics: Vec<Diagnostic>,
    /// The first call of each function that has neither body nor model.
    pub opaque: IndexMap<&'a str, Span>,
    /// The atomic operations that may ask for less than `seq_cst`.
    pub weak_orders: Vec<Span>,
}

impl Findings<'_> {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Everything in the order of the source, and once.
    pub fn finish(self) -> (Vec<Diagnostic>, Assumptions) {
        let Findings { mut diagnostics, opaque, weak_orders } = self;
        diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|(span, _)| *span));
        diagnostics.dedup();
        diagnostics.truncate(MAX_ERRORS);
        let opaque = opaque.into_iter().map(|(name, span)| (span, name.into())).sorted().collect();
        let weak_orders = weak_orders.into_iter().sorted().dedup().collect();
        (diagnostics, Assumptions { opaque, weak_orders })
    }
}
