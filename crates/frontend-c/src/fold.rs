//! Builds integer expressions, and folds them on the way. An operand that is not constant is never dropped.

use seqc_ir::{BinOp, Expr, ExprKind, Guard, Span, Type, UnOp};

pub fn width(ty: &Type) -> u8 {
    if let Type::Bits { width, .. } = ty { *width } else { 1 }
}

fn is_signed(ty: &Type) -> bool {
    matches!(ty, Type::Bits { signed: true, .. })
}

/// `value`, wrapped into `ty`.
pub fn number(value: impl Into<i128>, ty: &Type) -> Expr {
    Expr::constant(ty.wrap(value.into()), ty)
}

/// Converts an integer as C does, or a Boolean to 0 or 1.
pub fn cast(value: &Expr, ty: &Type) -> Expr {
    let from = value.ty();
    if let Some((cond, then, otherwise)) = as_choice(value) {
        return ite(cond, number(then, ty), number(otherwise, ty));
    }
    match value.kind() {
        _ if from == ty => value.clone(),
        ExprKind::Const(constant) => number(*constant, ty),
        _ if *from == Type::Bool => value.ite(number(1, ty), number(0, ty)),
        ExprKind::Cast(inner) if width(ty) <= width(from) || keeps_value(inner.ty(), from) => {
            cast(inner, ty)
        }
        _ => Expr::new(ExprKind::Cast(value.clone()), ty.clone()),
    }
}

/// Whether `to` holds every value of `from`.
pub fn keeps_value(from: &Type, to: &Type) -> bool {
    from == to || width(from) < width(to) && (is_signed(to) || !is_signed(from))
}

/// Whether an integer or Boolean is not zero.
pub fn truth(value: &Expr) -> Expr {
    match value.kind() {
        _ if *value.ty() == Type::Bool => value.clone(),
        ExprKind::Cast(inner) if width(inner.ty()) <= width(value.ty()) => truth(inner),
        _ => binary(BinOp::Ne, value, &Expr::zero(value.ty())),
    }
}

pub fn not(cond: Expr) -> Expr {
    match cond.kind() {
        ExprKind::Binary(BinOp::Eq, a, b) => a.binary(BinOp::Ne, b),
        ExprKind::Binary(BinOp::Ne, a, b) => a.equals(b),
        _ => !cond,
    }
}

pub fn unary(op: UnOp, operand: Expr) -> Expr {
    match operand.as_const().and_then(|value| op.apply(operand.ty(), value)) {
        Some(value) => Expr::constant(value, operand.ty()),
        None => Expr::unary(op, operand),
    }
}

/// Any operator but the logical ones.
pub fn binary(op: BinOp, a: &Expr, b: &Expr) -> Expr {
    use BinOp::*;
    let unfolded = a.binary(op, b);
    let apply = |x, y| Some(Expr::constant(op.apply(a.ty(), x, y)?, unfolded.ty()));
    let folded = match (a.as_const(), b.as_const()) {
        (Some(x), Some(y)) => apply(x, y),
        (_, Some(0)) if matches!(op, Add | Sub | BitOr | BitXor | Shl | Shr) => Some(a.clone()),
        (_, Some(1)) if matches!(op, Mul | Div) => Some(a.clone()),
        (Some(0), _) if matches!(op, Add | BitOr | BitXor) => Some(b.clone()),
        (_, Some(y)) => as_choice(a).and_then(|(cond, then, otherwise)| {
            Some(ite(cond, apply(then, y)?, apply(otherwise, y)?))
        }),
        _ => None,
    };
    folded.unwrap_or(unfolded)
}

/// `value op constant`.
pub fn with(op: BinOp, value: &Expr, constant: impl Into<i128>) -> Expr {
    binary(op, value, &number(constant, value.ty()))
}

pub fn ite(cond: &Expr, then: Expr, otherwise: Expr) -> Expr {
    match (cond.as_bool(), then.as_bool(), otherwise.as_bool()) {
        (Some(true), ..) => then,
        (Some(false), ..) => otherwise,
        (_, _, Some(false)) => cond.and(then),
        (_, Some(true), _) => cond.or(otherwise),
        (_, Some(false), _) => not(cond.clone()).and(otherwise),
        _ => cond.ite(then, otherwise),
    }
}

/// `value`, which fails at `span` unless `guard` accepts it.
pub fn checked(value: Expr, guard: Guard, span: Span) -> Expr {
    let passes = value.as_const().is_some_and(|value| match guard {
        Guard::NonZero => value != 0,
        Guard::Within(low, high) => (low..=high).contains(&value),
    });
    let ty = value.ty().clone();
    if passes { value } else { Expr::new(ExprKind::Checked(value, guard, span), ty) }
}

pub fn may_fail(value: &Expr) -> bool {
    value.any(&|part| matches!(part.kind(), ExprKind::Checked(..)))
}

/// The parts of `if cond then constant else constant`.
fn as_choice(value: &Expr) -> Option<(&Expr, i128, i128)> {
    let ExprKind::Ite(cond, then, otherwise) = value.kind() else { return None };
    Some((cond, then.as_const()?, otherwise.as_const()?))
}
