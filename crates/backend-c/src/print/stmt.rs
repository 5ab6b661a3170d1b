//! Prints the lowered statements that are one expression or jump in C.

use pretty::DocAllocator;
use seqc_ir::{Claim, Expr, ExprKind, Place, StmtKind};

use super::code::{Code, Doc};
use super::expr::Printer;
use crate::layout::{Word, is_table};
use crate::{ASSERTION_MARK, RECORD_MARK};

impl<'a> Printer<'a, '_> {
    /// The statement, without its `;`.
    pub(super) fn simple_stmt(&mut self, kind: &StmtKind) -> Doc<'a> {
        let (arena, names) = (self.arena, self.names);
        match kind {
            StmtKind::Assign(place, value) => self.assign(place, value),
            StmtKind::Assume(cond) => self.apply("__CPROVER_assume", [cond]).doc,
            StmtKind::Assert(cond, claim) => {
                let args = [self.expr(cond), self.string(ASSERTION_MARK, &describe(*claim))];
                self.call("__CPROVER_assert", args).doc
            }
            StmtKind::Record(tag, value) => {
                // CBMC would print a byte as a character.
                let is_byte = self.prelude.scalar(value.ty()).word.bits == 8;
                let value = self.expr(value);
                let value = if is_byte { value.cast(Word::I32) } else { value };
                let args = [self.string(RECORD_MARK, &tag.0.to_string()), value];
                self.call("__CPROVER_output", args).doc
            }
            StmtKind::Goto(label) => arena.text("goto ") + names.label(label),
            StmtKind::Call { proc, args, results } => {
                let target = results.first().map(|var| arena.text(names.var(var)) + " = ");
                arena.nil() + target + self.apply(names.proc(*proc), args).doc
            }
            _ => unreachable!("not a simple statement of sequential IR"),
        }
    }

    fn string(&self, mark: &str, text: &str) -> Code<'a> {
        Code::atom(self.arena.text(format!("\"{mark}{text}\"")))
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
            self.call("__CPROVER_array_set", [table, cell]).doc
        } else {
            self.call("__CPROVER_array_copy", [table, code]).doc
        }
    }
}

fn describe(claim: Claim) -> String {
    let description = match claim {
        Claim::Assertion => "assertion",
        Claim::Precondition => "precondition",
        Claim::Postcondition => "postcondition",
        Claim::Invariant => "invariant",
        Claim::NonZeroDivisor => "divisor is not zero",
        Claim::InRange => "value is in range",
        Claim::MutexHeld => "mutex is held",
        Claim::ValidAccess => "pointer is valid",
        Claim::ValidFree => "free is valid",
        Claim::ValidCall => "call is valid",
        _ if let Some(property) = claim.property() => return format!("no {property}"),
        _ => "is not cut",
    };
    description.to_owned()
}
