//! Rewrites that hold whatever the variables are. They undo C's way of passing conditions around as integers.

use seqc_ir::{BinOp, Expr, ExprKind, Type, UnOp};

use crate::analysis::range::{Range, negated};

/// A simpler form of an operator whose operands are simple already.
pub fn simplified(expr: &Expr) -> Option<Expr> {
    let ty = expr.ty();
    match expr.kind() {
        ExprKind::Unary(UnOp::Not, operand) => Some(not(operand)),
        ExprKind::Binary(op, a, b) => binary(*op, a, b),
        ExprKind::Ite(cond, a, b) => match (cond.as_bool(), a.as_bool(), b.as_bool()) {
            (Some(holds), ..) => Some(if holds { a } else { b }.clone()),
            (_, Some(true), _) => Some(cond.or(b)),
            (_, Some(false), _) => Some(not(cond).and(b)),
            (_, _, Some(true)) => Some(not(cond).or(a)),
            (_, _, Some(false)) => Some(cond.and(a)),
            _ => (a == b).then(|| a.clone()),
        },
        ExprKind::Cast(operand) => match operand.kind() {
            _ if operand.ty() == ty => Some(operand.clone()),
            ExprKind::Cast(inner) if Range::of(inner.ty()).lies_in(Range::of(operand.ty())) => {
                let cast = Expr::new(ExprKind::Cast(inner.clone()), ty.clone());
                Some(simplified(&cast).unwrap_or(cast))
            }
            _ => on_both_sides(operand, |value| Some(Expr::constant(ty.wrap(value), ty))),
        },
        _ => None,
    }
}

fn not(cond: &Expr) -> Expr {
    match cond.kind() {
        ExprKind::Binary(op, a, b) if op.is_comparison() && a.ty().is_scalar() => {
            a.binary(negated(*op), b)
        }
        _ => !cond.clone(),
    }
}

fn binary(op: BinOp, a: &Expr, b: &Expr) -> Option<Expr> {
    use BinOp::*;
    let ty = a.ty();
    match (op, a.as_const(), b.as_const()) {
        (And, ..) => Some(a.and(b)),
        (Or, ..) => Some(a.or(b)),
        (Eq | Ne, _, Some(value)) if *ty == Type::Bool => {
            Some(if (op == Eq) == (value == 1) { a.clone() } else { not(a) })
        }
        (Eq | Ne, Some(_), None) => Some(binary(op, b, a).unwrap_or_else(|| b.binary(op, a))),
        (Eq | Le | Ge | Ne | Lt | Gt, ..) if a == b => Some(matches!(op, Eq | Le | Ge).into()),
        (Add | Sub | BitOr | BitXor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => {
            Some(a.clone())
        }
        (Add | BitOr | BitXor, Some(0), _) | (Mul, Some(1), _) => Some(b.clone()),
        (_, _, Some(right)) if op.is_comparison() => {
            on_both_sides(a, |left| Some(Expr::constant(op.apply(ty, left, right)?, &Type::Bool)))
        }
        _ => None,
    }
}

/// Applies `f` to a choice between two fixed-width constants.
fn on_both_sides(choice: &Expr, f: impl Fn(i128) -> Option<Expr>) -> Option<Expr> {
    let (ExprKind::Ite(cond, a, b), Type::Bits { .. }) = (choice.kind(), choice.ty()) else {
        return None;
    };
    let result = cond.ite(f(a.as_const()?)?, f(b.as_const()?)?);
    Some(simplified(&result).unwrap_or(result))
}
