//! The solver's operations, with the results that SMT-LIB gives them.

use seqc_ir::{BinOp, Expr, ExprKind, Type, UnOp};

/// The bit-vector operations that are one operator, with whether that is the signed one.
const OPERATORS: [(&str, BinOp, bool); 14] = [
    ("bvadd", BinOp::Add, false),
    ("bvsub", BinOp::Sub, false),
    ("bvmul", BinOp::Mul, false),
    ("bvand", BinOp::BitAnd, false),
    ("bvor", BinOp::BitOr, false),
    ("bvxor", BinOp::BitXor, false),
    ("bvult", BinOp::Lt, false),
    ("bvule", BinOp::Le, false),
    ("bvugt", BinOp::Gt, false),
    ("bvuge", BinOp::Ge, false),
    ("bvslt", BinOp::Lt, true),
    ("bvsle", BinOp::Le, true),
    ("bvsgt", BinOp::Gt, true),
    ("bvsge", BinOp::Ge, true),
];

const OTHER_OPERATIONS: &str = "bvneg bvnot bvnand bvnor bvxnor bvudiv bvurem bvsdiv bvsrem bvshl bvlshr bvashr \
    zero_extend sign_extend concat MapConst div mod";

/// The name within `(_ name 8)` or `name 8`.
fn operation(builtin: &str) -> &str {
    builtin.trim_start_matches("(_").split_whitespace().next().unwrap_or_default()
}

pub fn is_modelled(builtin: &str) -> bool {
    let name = operation(builtin);
    OTHER_OPERATIONS.split(' ').chain(OPERATORS.map(|it| it.0)).any(|known| known == name)
}

/// Any modelled operation but `div` and `mod`. `None` if the types do not suit it.
pub fn apply(builtin: &str, args: &[Expr], result: &Type) -> Option<Expr> {
    let name = operation(builtin);
    let value = match (name, args) {
        ("MapConst", [cell]) => filled(result, cell)?,
        _ if !args.iter().all(|arg| width(arg.ty()).is_some()) => return None,
        ("bvneg", [a]) => Expr::unary(UnOp::Neg, a.clone()),
        ("bvnot", [a]) => Expr::unary(UnOp::BitNot, a.clone()),
        ("zero_extend", [a]) => resized(a, width(result)?),
        ("sign_extend", [a]) => resized(&signed(a), width(result)?),
        ("concat", [a, b]) => concatenated(a, b)?,
        (_, [a, b]) if a.ty() == b.ty() => binary(name, a, b)?,
        _ => return None,
    };
    (value.ty() == result).then_some(value)
}

fn binary(name: &str, a: &Expr, b: &Expr) -> Option<Expr> {
    let bits = width(a.ty())?;
    let constant = |value: i128| Expr::constant(a.ty().wrap(value), a.ty());
    let with_sign = |op: BinOp, b: &Expr| signed(a).binary(op, signed(b));
    let (by_zero, is_short) = (b.equals(constant(0)), b.at_most(constant(i128::from(bits) - 1)));
    let negated = |op: BinOp| Expr::unary(UnOp::BitNot, a.binary(op, b));
    Some(match name {
        "bvnand" => negated(BinOp::BitAnd),
        "bvnor" => negated(BinOp::BitOr),
        "bvxnor" => negated(BinOp::BitXor),
        "bvudiv" => by_zero.ite(constant(-1), a.binary(BinOp::Div, b)),
        "bvurem" => by_zero.ite(a, a.binary(BinOp::Rem, b)),
        "bvsdiv" => {
            let infinite = with_sign(BinOp::Lt, &constant(0)).ite(constant(1), constant(-1));
            by_zero.ite(infinite, resized(&with_sign(BinOp::Div, b), bits))
        }
        "bvsrem" => by_zero.ite(a, resized(&with_sign(BinOp::Rem, b), bits)),
        "bvshl" => is_short.ite(a.binary(BinOp::Shl, b), constant(0)),
        "bvlshr" => is_short.ite(a.binary(BinOp::Shr, b), constant(0)),
        "bvashr" => {
            resized(&with_sign(BinOp::Shr, &is_short.ite(b, constant(i128::from(bits) - 1))), bits)
        }
        _ => match *OPERATORS.iter().find(|(known, ..)| *known == name)? {
            (_, op, true) => with_sign(op, b),
            (_, op, false) => a.binary(op, b),
        },
    })
}

fn filled(ty: &Type, cell: &Expr) -> Option<Expr> {
    if ty == cell.ty() {
        return Some(cell.clone());
    }
    let (key, value) = ty.as_map()?;
    Some(Expr::fill(key.clone(), filled(value, cell)?))
}

fn width(ty: &Type) -> Option<u8> {
    if let Type::Bits { width, .. } = *ty { Some(width) } else { None }
}

fn signed(bits: &Expr) -> Expr {
    let width = width(bits.ty()).expect("it is a bit-vector");
    Expr::new(ExprKind::Cast(bits.clone()), Type::Bits { width, signed: true })
}

fn resized(bits: &Expr, width: u8) -> Expr {
    Expr::new(ExprKind::Cast(bits.clone()), Type::Bits { width, signed: false })
}

/// `bits[high:low]`, if it has those.
pub fn extracted(bits: &Expr, high: &str, low: &str) -> Option<Expr> {
    let (high, low): (u8, u8) = (high.parse().ok()?, low.parse().ok()?);
    let shifted = || bits.binary(BinOp::Shr, Expr::constant(low, bits.ty()));
    (low < high && high <= width(bits.ty())?).then(|| resized(&shifted(), high - low))
}

pub fn concatenated(high: &Expr, low: &Expr) -> Option<Expr> {
    let shift = width(low.ty())?;
    let total = Some(width(high.ty())? + shift).filter(|&total| total <= 64)?;
    let high = resized(high, total);
    let shifted = high.binary(BinOp::Shl, Expr::constant(shift, high.ty()));
    Some(shifted.binary(BinOp::BitOr, resized(low, total)))
}
