//! Every operator on every type, against what the IR computes on constants.

use fastrand::Rng;
use seqc_bmc::verify;
use seqc_ir::{BinOp, Builder, Claim, Expr, ExprKind, Outcome, Proc, ProcId, Program, Type, UnOp};

const INT_BITS: u8 = 64;
const SAMPLES: usize = 48;

/// How the verifier comes to know an operand. Each way takes other rewrites and widths.
#[derive(Clone, Copy, Debug)]
enum Operand {
    Constant,
    /// A choice of two constants.
    Choice,
    /// Any value of the type.
    Input,
    /// An `int` from a range, or a value cast from a narrower type.
    Narrow,
}

fn bounds(ty: &Type) -> (i128, i128) {
    ty.range().unwrap_or(i64::MIN.into()..=i64::MAX.into()).into_inner()
}

fn sample(rng: &mut Rng, ty: &Type) -> i128 {
    let (low, high) = bounds(ty);
    let value = match rng.u8(..5) {
        0 => [low, low + 1, high - 1, high][rng.usize(..4)],
        1 => rng.i128(-2..=2),
        2 => rng.i128(-9..=65),
        3 => 1 << rng.u8(..64),
        _ => rng.i128(low..=high) >> rng.u8(..40),
    };
    value.clamp(low, high)
}

/// Pins a variable by its order alone, which tells the solver its value but not the rewrites.
fn pin(b: &mut Builder, ty: &Type, value: i128, range: Option<(i128, i128)>) -> Expr {
    let (var, value) = (b.local("v", ty.clone()), Expr::constant(value, ty));
    b.push(seqc_ir::StmtKind::Havoc(var.clone(), range));
    b.assume(var.get().at_most(&value).and(value.at_most(&var)));
    var.get()
}

fn operand(b: &mut Builder, rng: &mut Rng, ty: &Type, value: i128) -> Expr {
    let ways = [Operand::Constant, Operand::Choice, Operand::Input, Operand::Narrow];
    let other = sample(rng, ty);
    match (ways[rng.usize(..ways.len())], ty) {
        (Operand::Constant, _) => Expr::constant(value, ty),
        (Operand::Choice, _) | (_, Type::Bool) => {
            let selector = pin(b, &Type::Index(4), 2, None);
            let chosen = selector.equals(Expr::constant(2, selector.ty()));
            chosen.ite(Expr::constant(value, ty), Expr::constant(other, ty))
        }
        (Operand::Narrow, Type::Int) => {
            pin(b, ty, value, Some((value.min(other), value.max(other))))
        }
        (Operand::Narrow, Type::Bits { .. }) => {
            let mut narrower = (1..=64).map(|width| Type::Bits { width, signed: value < 0 });
            let narrow = narrower.find(|narrow| narrow.wrap(value) == value).unwrap();
            Expr::new(ExprKind::Cast(pin(b, &narrow, value, None)), ty.clone())
        }
        _ => pin(b, ty, value, None),
    }
}

/// Checks that `build` on these values gives `expected` and nothing else, or is cut if that does not fit.
fn check(
    rng: &mut Rng,
    ty: &Type,
    values: &[i128],
    expected: i128,
    build: impl Fn(&[Expr]) -> Expr,
) {
    let seed = rng.u64(..);
    for claims_equal in [false, true] {
        let rng = &mut Rng::with_seed(seed);
        let mut is_cut = false;
        let main = Proc::generated("main", Vec::new(), |b| {
            let operands: Vec<Expr> =
                values.iter().map(|&value| operand(b, rng, ty, value)).collect();
            let result = b.save("result", build(&operands)).get();
            let (low, high) = bounds(result.ty());
            is_cut = !(low..=high).contains(&expected);
            let equal = result.equals(Expr::constant(expected.clamp(low, high), result.ty()));
            b.assert(if claims_equal { equal } else { !equal }, Claim::Assertion);
        });
        let program = Program::new(Vec::new(), vec![main], ProcId(0));
        let outcome = verify(&program, INT_BITS, &|| false).unwrap().outcome;
        let wanted =
            if claims_equal || is_cut { Outcome::Holds } else { Outcome::Fails(Vec::new()) };
        assert_eq!(outcome, wanted, "\n{}", seqc_ir::text::print(&program));
    }
}

fn check_binary(ty: &Type, ops: &[BinOp]) {
    let rng = &mut Rng::with_seed(1);
    for op in ops.iter().flat_map(|&op| [op; SAMPLES]) {
        let values = [sample(rng, ty), sample(rng, ty)];
        let expected = op.apply(ty, values[0], values[1]).unwrap();
        if matches!(ty, Type::Index(_))
            && !op.is_comparison()
            && !ty.range().unwrap().contains(&expected)
        {
            continue;
        }
        check(rng, ty, &values, expected, |operands| operands[0].binary(op, &operands[1]));
    }
}

fn check_unary(ty: &Type, op: UnOp) {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..SAMPLES {
        let value = sample(rng, ty);
        let expected = op.apply(ty, value).unwrap();
        check(rng, ty, &[value], expected, |operands| Expr::unary(op, operands[0].clone()));
    }
}

fn fixed_width_types() -> impl Iterator<Item = Type> {
    [1, 5, 32, 64]
        .into_iter()
        .flat_map(|width| [false, true].map(|signed| Type::Bits { width, signed }))
}

const ORDER_AND_SUMS: [BinOp; 8] =
    [BinOp::Eq, BinOp::Ne, BinOp::Lt, BinOp::Le, BinOp::Gt, BinOp::Ge, BinOp::Add, BinOp::Sub];
const PRODUCTS: [BinOp; 3] = [BinOp::Mul, BinOp::Div, BinOp::Rem];
const BITWISE: [BinOp; 5] = [BinOp::BitAnd, BinOp::BitOr, BinOp::BitXor, BinOp::Shl, BinOp::Shr];

#[test]
fn on_bool() {
    check_binary(&Type::Bool, &[BinOp::And, BinOp::Or, BinOp::Implies, BinOp::Eq, BinOp::Ne]);
    check_unary(&Type::Bool, UnOp::Not);
}

#[test]
fn on_int() {
    check_binary(&Type::Int, &[&ORDER_AND_SUMS[..], &PRODUCTS].concat());
    check_unary(&Type::Int, UnOp::Neg);
}

#[test]
fn on_indices() {
    for size in [1, 2, 7, 1 << 31] {
        check_binary(&Type::Index(size), &ORDER_AND_SUMS);
    }
}

#[test]
fn on_fixed_widths() {
    for ty in fixed_width_types() {
        check_binary(&ty, &[&ORDER_AND_SUMS[..], &PRODUCTS, &BITWISE].concat());
        check_unary(&ty, UnOp::Neg);
        check_unary(&ty, UnOp::BitNot);
    }
}

#[test]
fn casts() {
    let rng = &mut Rng::with_seed(3);
    for from in fixed_width_types() {
        for to in (0..8).flat_map(|_| fixed_width_types()) {
            let value = sample(rng, &from);
            let cast =
                |operands: &[Expr]| Expr::new(ExprKind::Cast(operands[0].clone()), to.clone());
            check(rng, &from, &[value], to.wrap(value), cast);
        }
    }
}
