//! Expressions that are simplified as they are built.

use seqc_ir::{BinOp, Expr, ExprKind, Type, UnOp};

/// The type in which offsets are computed.
pub const OFFSET: Type = Type::Bits { width: 64, signed: true };

pub fn unsigned(width: u32) -> Type {
    Type::Bits { width: width as u8, signed: false }
}

/// The bits of a fixed-width type, and 0 for any other.
pub fn width(ty: &Type) -> u32 {
    if let Type::Bits { width, .. } = *ty { width.into() } else { 0 }
}

/// How many bits it takes to number `count` things.
pub fn bits_for(count: i128) -> u32 {
    (count as u128).next_power_of_two().ilog2()
}

/// Whether evaluating it can fail, so that it must be evaluated just as often as the source says.
pub fn may_fail(expr: &Expr) -> bool {
    expr.any(&|part| matches!(part.kind(), ExprKind::Checked(..)))
}

pub fn number(value: i128, ty: &Type) -> Expr {
    Expr::constant(ty.wrap(value), ty)
}

pub fn cast(expr: &Expr, ty: &Type) -> Expr {
    simplify(Expr::new(ExprKind::Cast(expr.clone()), ty.clone()))
}

pub fn binary(a: &Expr, op: BinOp, b: &Expr) -> Expr {
    simplify(a.binary(op, b))
}

/// `a op value`, with the value in the type of `a`.
pub fn with(a: &Expr, op: BinOp, value: i128) -> Expr {
    binary(a, op, &number(value, a.ty()))
}

pub fn ite(cond: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
    simplify(cond.ite(then, otherwise))
}

pub fn all(conds: impl IntoIterator<Item = Expr>) -> Expr {
    conds.into_iter().fold(true.into(), |all, cond| binary(&all, BinOp::And, &cond))
}

pub fn any(conds: impl IntoIterator<Item = Expr>) -> Expr {
    conds.into_iter().fold(false.into(), |any, cond| binary(&any, BinOp::Or, &cond))
}

/// Simplifies the outermost operator.
pub fn simplify(expr: Expr) -> Expr {
    let ty = expr.ty();
    let simpler = match expr.kind() {
        ExprKind::Unary(UnOp::Not, a) => Some(!a.clone()),
        ExprKind::Unary(op, a) => a.as_const().and_then(|a| op.apply(ty, a)).map(|v| number(v, ty)),
        ExprKind::Binary(op, a, b) => simplify_binary(*op, a, b, ty),
        ExprKind::Ite(cond, a, b) => match cond.as_bool() {
            Some(holds) => Some(if holds { a } else { b }.clone()),
            None => (a == b && !may_fail(cond)).then(|| a.clone()),
        },
        ExprKind::Cast(a) => match a.kind() {
            _ if a.ty() == ty => Some(a.clone()),
            ExprKind::Const(value) => Some(number(*value, ty)),
            ExprKind::Cast(inner) if width(ty) <= width(a.ty()) => Some(cast(inner, ty)),
            _ => None,
        },
        _ => None,
    };
    simpler.unwrap_or(expr)
}

fn simplify_binary(op: BinOp, a: &Expr, b: &Expr, ty: &Type) -> Option<Expr> {
    use BinOp::*;
    match (op, a.as_const(), b.as_const()) {
        (_, Some(x), Some(y)) => op.apply(a.ty(), x, y).map(|value| number(value, ty)),
        (And, _, Some(0)) | (Or, _, Some(1)) if !may_fail(a) => Some(b.clone()),
        (And, ..) => Some(a.and(b)),
        (Or, ..) => Some(a.or(b)),
        (Add | Sub | BitOr | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => Some(a.clone()),
        (Add | BitOr, Some(0), _) => Some(b.clone()),
        _ => None,
    }
}
