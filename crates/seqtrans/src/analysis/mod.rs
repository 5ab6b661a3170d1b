//! Facts about a program, which change nothing.

pub mod census;
pub mod constants;
pub mod switches;
pub mod trip_count;

use seqc_ir::{Expr, Stmt, VarSet, walk};

/// Whether `expr` mentions any of `vars`.
pub fn mentions(expr: &Expr, vars: &VarSet) -> bool {
    expr.any(&|part| part.as_var().is_some_and(|var| vars.contains(var)))
}

/// The variables that `stmt`, or a statement nested in it, writes.
pub fn written_within(stmt: &Stmt) -> VarSet {
    let mut written = VarSet::new();
    walk(std::slice::from_ref(stmt), &mut |stmt| written.extend(stmt.written().iter().cloned()));
    written
}
