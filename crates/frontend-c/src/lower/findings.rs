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
    left_open: Option<(Span, String)>,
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

    /// Notes that the program leaves `what` more open than the source does.
    pub fn leave_open(&mut self, span: Span, what: String) {
        self.left_open.get_or_insert((span, what));
    }

    /// As tasks, a region within another has a team, and not one thread.
    pub fn note_nested_regions(&mut self, program: &Program) {
        let is_in_task = program.in_posted_tasks();
        let stmts =
            program.proc_ids().filter(|id| is_in_task[id.0]).flat_map(|id| program[id].stmts());
        let opens = |stmt: &&Stmt| program.structure.marked_by(stmt).is_some();
        if let Some(span) = stmts.filter(opens).find_map(|it| it.span) {
            self.leave_open(span, "the nesting of regions".to_owned());
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Everything in the order of the source, and once.
    pub fn finish(self) -> (Vec<Diagnostic>, Assumptions) {
        let Findings { mut diagnostics, opaque, weak_orders, left_open } = self;
        diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|(span, _)| *span));
        diagnostics.dedup();
        diagnostics.truncate(MAX_ERRORS);
        let first_calls = opaque.into_iter().unique_by(|(_, name)| *name);
        let opaque = first_calls.map(|(span, name)| (span, name.into())).sorted().collect();
        let weak_orders = weak_orders.into_iter().sorted().dedup().collect();
        (diagnostics, Assumptions { opaque, weak_orders, left_open })
    }
}
