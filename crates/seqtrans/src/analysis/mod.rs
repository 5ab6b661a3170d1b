//! Facts about a program, which change nothing.

pub mod census;
pub mod concurrency;
pub mod constants;
pub mod flow;
pub mod lineage;
pub mod liveness;
pub mod movers;
pub mod range;
mod signals;
pub mod trip_count;

use seqc_ir::{BinOp, Expr, ExprKind, Stmt, Type, UnOp, VarSet, walk};

/// Whether this operator can give an `int` that does not fit its bits, which cuts the execution.
pub fn may_outgrow(expr: &Expr) -> bool {
    use BinOp::{Add, Div, Mul, Sub};
    *expr.ty() == Type::Int
        && matches!(
            expr.kind(),
            ExprKind::Unary(UnOp::Neg, _) | ExprKind::Binary(Add | Sub | Mul | Div, ..)
        )
}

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
