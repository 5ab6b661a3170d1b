//! Prints statements.

use pretty::DocAllocator;
use seqc_ir::{Expr, Loop, Span, Stmt, StmtKind, Var};

use crate::finite::{between, in_range};
use crate::layout::{Doc, Docs, INDENT, Printer, commas};

impl Printer<'_> {
    /// The statements, each on a new and indented line.
    pub(crate) fn block<'a>(&mut self, d: Docs<'a>, block: &[Stmt]) -> Doc<'a> {
        let symbols = &self.theory.symbols;
        let printed =
            block.iter().filter(|stmt| !stmt.written().iter().any(|it| symbols.contains_key(it)));
        d.concat(
            printed.map(|stmt| d.hardline() + self.annotation(d, stmt.span) + self.stmt(d, stmt)),
        )
        .nest(INDENT)
    }

    fn stmt<'a>(&mut self, d: Docs<'a>, stmt: &Stmt) -> Doc<'a> {
        use StmtKind::*;
        seqc_ir::checkpoint();
        let line = match &stmt.kind {
            Assign(place, value) => self.expr(d, &place.get()) + " := " + self.expr(d, value) + ";",
            Havoc(var, range) => return self.havoc(d, var, *range, stmt.span),
            Assume(cond) => self.assume(d, cond),
            Assert(cond, _) => d.text("assert ") + self.expr(d, cond) + ";",
            If(cond, then, otherwise) => return self.branch(d, cond, then, otherwise, stmt.span),
            Loop(repeat) => return self.repeat(d, repeat, stmt.span),
            Label(label) => d.text(format!("{}:", self.names.label(label))),
            Goto(label) => d.text(format!("goto {};", self.names.label(label))),
            Return => d.text("return;"),
            Call { proc, args, results } => {
                let targets = commas(d, results.iter().map(|result| self.var(d, result)));
                let targets = if results.is_empty() { targets } else { targets + " := " };
                let args = commas(d, args.iter().map(|arg| self.expr(d, arg)));
                d.text("call ")
                    + targets
                    + d.as_string(self.names.proc(*proc))
                    + args.parens()
                    + ";"
            }
            Record(tag, value) => self.record(d, tag.0.into(), value),
            Post { .. }
            | Yield
            | Store(..)
            | Fence
            | StoreBarrier
            | Await(_)
            | Lock(_)
            | Unlock(_)
            | Join(_)
            | Atomic(_)
            | Access(_)
            | Show(_) => unreachable!("the program was validated as sequential"),
        };
        line + self.source_line(d, stmt.span)
    }

    pub(crate) fn record<'a>(&mut self, d: Docs<'a>, tag: i128, value: &Expr) -> Doc<'a> {
        let recorder = self.helpers.recorder(value.ty());
        d.text(format!("call {recorder}({tag}, ")) + self.expr(d, value) + ");"
    }

    fn assume<'a>(&mut self, d: Docs<'a>, cond: &Expr) -> Doc<'a> {
        d.text("assume ") + self.expr(d, cond) + ";"
    }

    fn havoc<'a>(
        &mut self,
        d: Docs<'a>,
        var: &Var,
        range: Option<(i128, i128)>,
        span: Option<Span>,
    ) -> Doc<'a> {
        let havoc = d.text("havoc ") + self.var(d, var) + ";" + self.source_line(d, span);
        let limits = match range {
            Some((low, high)) => between(&var.get(), low, high),
            None => in_range(&var.get()),
        };
        if limits.as_bool() == Some(true) {
            havoc
        } else {
            havoc + d.hardline() + self.assume(d, &limits)
        }
    }

    fn branch<'a>(
        &mut self,
        d: Docs<'a>,
        cond: &Expr,
        then: &[Stmt],
        otherwise: &[Stmt],
        span: Option<Span>,
    ) -> Doc<'a> {
        let header = d.text("if (") + self.expr(d, cond) + ") {" + self.source_line(d, span);
        let first = header + self.block(d, then) + d.hardline();
        match otherwise {
            [] => first + "}",
            [only @ Stmt { kind: StmtKind::If(..), .. }] => first + "} else " + self.stmt(d, only),
            _ => first + "} else {" + self.block(d, otherwise) + d.hardline() + "}",
        }
    }

    fn repeat<'a>(&mut self, d: Docs<'a>, repeat: &Loop, span: Option<Span>) -> Doc<'a> {
        let comment = self.source_line(d, span);
        let start = if repeat.head.is_empty() {
            d.text("while (") + self.expr(d, &repeat.cond) + ") {" + comment
        } else {
            let head = self.block(d, &repeat.head);
            let exit = d.hardline() + "if (" + self.expr(d, &!repeat.cond.clone()) + ") { break; }";
            d.text("while (true) {") + comment + head + exit.nest(INDENT)
        };
        start + self.block(d, &repeat.body) + d.hardline() + "}"
    }
}
