//! Facts about a program, which change nothing.

pub mod census;
pub mod concurrency;
pub mod constants;
pub mod flow;
pub mod lineage;
pub mod liveness;
pub mod movers;
pub mod numbering;
pub mod range;
mod synchronization;
pub mod trip_count;

use seqc_ir::{Access, BinOp, Expr, ExprKind, Label, Stmt, StmtKind, Type, UnOp, VarSet, preorder};

/// The access that a statement of a lowered program marks, and whether it is atomic there.
pub fn marked_access(stmt: &Stmt) -> Option<(&Access, bool)> {
    match &stmt.kind {
        StmtKind::Access(access) => Some((access, access.atomic)),
        StmtKind::Atomic(mark) => Some((marked_access(mark.first()?)?.0, true)),
        _ => None,
    }
}

pub fn jump_target(stmt: &Stmt) -> Option<&Label> {
    if let StmtKind::Goto(label) = &stmt.kind { Some(label) } else { None }
}

pub fn is_checked(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Checked(..))
}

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
    preorder(std::slice::from_ref(stmt)).flat_map(Stmt::written).cloned().collect()
}
