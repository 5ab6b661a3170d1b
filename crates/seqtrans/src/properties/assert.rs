//! Assertions, contracts and invariants, which the front ends have stated already.

use seqc_ir::{Claim, Program, Property, Stmt, StmtKind};

use super::PropertyPass;

pub const PASS: PropertyPass = PropertyPass {
    is_default: true,
    instrument: |program, _| mark_guards(program),
    is_always_instrumented: true,
    ..PropertyPass::new(Property::Assert, "assertion failed")
};

/// `if c then assert false` asserts `!c`, so it counts as reached once `c` is tested. An `assert true` with no span says so.
fn mark_guards(program: &mut Program) {
    let is_error = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assert(cond, Claim::Assertion) if cond.as_bool() == Some(false));
    let is_guard = |stmt: &Stmt| {
        !matches!(stmt.kind, StmtKind::Atomic(_)) && stmt.blocks().flatten().any(is_error)
    };
    if program.any(is_guard) {
        program.rewrite(|b, stmt| {
            if is_guard(&stmt) {
                b.keep(Stmt { kind: StmtKind::Assert(true.into(), Claim::Assertion), span: None });
            }
            b.keep(stmt);
        });
    }
}
