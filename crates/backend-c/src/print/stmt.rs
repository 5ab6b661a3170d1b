//! Prints lowered statements. Each line's document starts with its line break.

use pretty::DocAllocator;
use seqc_ir::{Claim, Expr, ExprKind, Loop, Place, Span, Stmt, StmtKind, Var};

use super::Printer;
use super::code::{Code, Doc, INDENT};
use crate::layout::{Word, is_table};
use crate::{ASSERTION_MARK, RECORD_MARK};

/// CBMC 6.6 restarts a loop's count only when control falls into its head. After a jump there, as from the
/// end of another loop, the runs of earlier entries count against `--unwind`, and executions are lost.
const LOOP_ENTRY: &str = "__CPROVER_assume(1); // Makes CBMC count this loop's runs afresh.";

impl<'a> Printer<'a, '_> {
    pub(super) fn block(&mut self, block: &[Stmt]) -> Doc<'a> {
        let mut doc = self.arena.nil();
        let mut falls_through = false;
        for stmt in block {
            match &stmt.kind {
                StmtKind::Label(label) if self.names.label(label).is_none() => continue,
                StmtKind::Loop(_) if !falls_through => doc += self.arena.hardline() + LOOP_ENTRY,
                _ => {}
            }
            doc += self.arena.hardline() + self.stmt(stmt);
            falls_through = matches!(stmt.kind, StmtKind::Assign(..));
        }
        doc
    }

    fn stmt(&mut self, stmt: &Stmt) -> Doc<'a> {
        let comment = self.comment(stmt.span);
        let (arena, names) = (self.arena, self.names);
        let code = match &stmt.kind {
            StmtKind::If(cond, then, otherwise) => {
                return self.branch(cond, comment, then, otherwise);
            }
            StmtKind::Loop(repeat) => return self.repeat(repeat, comment),
            StmtKind::Havoc(var, range) => return self.havoc(var, *range, comment),
            StmtKind::Assign(place, value) => self.assign(place, value),
            StmtKind::Assume(cond) => self.apply("__CPROVER_assume".to_owned(), [cond]).doc,
            StmtKind::Assert(cond, claim) => {
                let args = [self.expr(cond), self.string(ASSERTION_MARK, describe(*claim))];
                self.call("__CPROVER_assert".to_owned(), args).doc
            }
            StmtKind::Record(tag, value) => {
                // CBMC would print a byte as a character.
                let is_byte = self.prelude.scalar(value.ty()).word.bits == 8;
                let value = self.expr(value);
                let value = if is_byte { value.cast(Word::I32) } else { value };
                let args = [self.string(RECORD_MARK, &tag.0.to_string()), value];
                self.call("__CPROVER_output".to_owned(), args).doc
            }
            StmtKind::Label(label) => arena.nil() + names.label(label) + ":",
            StmtKind::Goto(label) => arena.text("goto ") + names.label(label),
            StmtKind::Return => match self.result {
                Some(result) => arena.text("return ") + names.var(result),
                None => arena.text("return"),
            },
            StmtKind::Call { proc, args, results } => {
                let target = results.first().map(|var| arena.text(names.var(var)) + " = ");
                arena.nil() + target + self.apply(names.proc(*proc).to_owned(), args).doc
            }
            _ => unreachable!("a sequential program has no tasks"),
        };
        code + ";" + comment
    }

    /// Names the source line, unless the last comment did.
    fn comment(&mut self, span: Option<Span>) -> Doc<'a> {
        let Some(span) = span else { return self.arena.nil() };
        let line = self.sources.line(span);
        if self.last_line.replace((span.file, line)) == Some((span.file, line)) {
            return self.arena.nil();
        }
        let text = format!(" // {}:{line}", self.files[span.file.0 as usize]);
        // With no width, a long file name does not break up the code before it.
        let text = self.arena.alloc(pretty::Doc::OwnedText(text.into()));
        pretty::DocBuilder(self.arena, pretty::Doc::RenderLen(0, text).into())
    }

    fn string(&self, mark: &str, text: &str) -> Code<'a> {
        Code::atom(self.arena.text(format!("\"{mark}{text}\"")))
    }

    fn braces(&self, comment: Doc<'a>, lines: Doc<'a>) -> Doc<'a> {
        self.arena.text(" {") + comment + lines.nest(INDENT) + self.arena.hardline() + "}"
    }

    fn branch(&mut self, cond: &Expr, comment: Doc<'a>, then: &[Stmt], rest: &[Stmt]) -> Doc<'a> {
        let (cond, then) = (self.expr(cond).doc, self.block(then));
        let doc = self.arena.text("if ") + cond.parens() + self.braces(comment, then);
        match rest {
            [] => doc,
            [next @ Stmt { kind: StmtKind::If(..), .. }] => doc + " else " + self.stmt(next),
            _ => {
                let otherwise = self.block(rest);
                doc + " else" + self.braces(self.arena.nil(), otherwise)
            }
        }
    }

    fn repeat(&mut self, repeat: &Loop, comment: Doc<'a>) -> Doc<'a> {
        let arena = self.arena;
        if repeat.head.is_empty() {
            let (cond, body) = (self.expr(&repeat.cond).doc, self.block(&repeat.body));
            return arena.text("while ") + cond.parens() + self.braces(comment, body);
        }
        let head = self.block(&repeat.head) + arena.hardline();
        let exit = arena.text("if ") + self.expr(&!repeat.cond.clone()).doc.parens() + " break;";
        let body = self.block(&repeat.body);
        arena.text("for (;;)") + self.braces(comment, head + exit + body)
    }

    fn assign(&mut self, place: &Place, value: &Expr) -> Doc<'a> {
        if !is_table(value.ty()) {
            return self.target(place).doc + " = " + self.expr(value).doc;
        }
        let mut source = value;
        while let ExprKind::Fill(inner) = source.kind() {
            source = inner;
        }
        let (table, code) = (self.expr(&place.get()), self.expr(source));
        if source.ty().is_scalar() {
            let cell = code.cast(self.prelude.table_cell(value.ty()));
            self.call("__CPROVER_array_set".to_owned(), [table, cell]).doc
        } else {
            self.call("__CPROVER_array_copy".to_owned(), [table, code]).doc
        }
    }

    fn havoc(&mut self, var: &Var, range: Option<(i128, i128)>, comment: Doc<'a>) -> Doc<'a> {
        let (arena, name) = (self.arena, self.names.var(var));
        if is_table(var.ty()) {
            return arena.text(self.prelude.havoc_table(var.ty(), name)) + ";" + comment;
        }
        let choose = arena.text(name) + " = " + self.prelude.arbitrary(var.ty()) + ";" + comment;
        match self.prelude.restriction(var.ty(), name, range) {
            Some(cond) => choose + arena.hardline() + format!("__CPROVER_assume({cond});"),
            None => choose,
        }
    }
}

fn describe(claim: Claim) -> &'static str {
    match claim {
        Claim::Assertion => "assertion",
        Claim::Precondition => "precondition",
        Claim::Postcondition => "postcondition",
        Claim::Invariant => "invariant",
        Claim::NonZeroDivisor => "divisor is not zero",
        Claim::InRange => "value is in range",
        Claim::MutexHeld => "mutex is held",
        Claim::NoDeadlock => "no deadlock",
        Claim::WithinBound => "within the bound",
    }
}
