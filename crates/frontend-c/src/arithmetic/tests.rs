//! The circuits fold on constants, so they can be compared with the processor, on edge values and random ones.

use fastrand::Rng;
use seqc_ir::{BinOp, Expr, Type, Var, fold};

use super::*;

const TRIALS: usize = 3000;

const COMPARISONS: [BinOp; 6] = [BinOp::Eq, BinOp::Ne, BinOp::Lt, BinOp::Le, BinOp::Gt, BinOp::Ge];

fn word(circuit: &Circuit, bits: impl Into<i128>) -> Word<'_> {
    circuit.word(fold::number(bits, &Type::unsigned(64)))
}

fn wide(circuit: &Circuit, bits: u128) -> Wide<'_> {
    Wide { low: word(circuit, bits as u64), high: word(circuit, (bits >> 64) as u64) }
}

fn value(words: &[Word]) -> u128 {
    words.iter().rev().fold(0, |all, word| all << 64 | word.as_const().unwrap() as u128)
}

fn compare<T: PartialOrd>(op: BinOp, a: T, b: T) -> u128 {
    let all = [a == b, a != b, a < b, a <= b, a > b, a >= b];
    all[COMPARISONS.iter().position(|&other| other == op).unwrap()].into()
}

/// So many bits, often in long runs, since those make ties and carries.
fn pattern(rng: &mut Rng, bits: i128) -> u128 {
    let (random, shift) = (rng.u128(..), rng.u32(..bits as u32));
    let patterns = [0, !0, 1 << shift, !0 << shift, random << shift, !(random << shift), random];
    rng.choice(patterns).unwrap() & (!0 >> (128 - bits))
}

fn encoding(rng: &mut Rng, format: Format) -> u64 {
    let (top, bias) = (format.special(), format.bias());
    let near = [0, 1, top - 1, top, bias + rng.i128(-2..=2), bias + rng.i128(-70..=70)];
    let exponent = rng.choice([rng.clone().choice(near).unwrap(), rng.clone().i128(0..=top)]);
    let head = u128::from(rng.bool()) << format.exponent_bits | exponent.unwrap() as u128;
    (head << format.fraction_bits | pattern(rng, format.fraction_bits)) as u64
}

macro_rules! float_test {
    ($name:ident, $format:expr, $native:ty) => {
        #[test]
        fn $name() {
            let mut rng = Rng::with_seed(754);
            for _ in 0..TRIALS {
                let circuit = Circuit::default();
                let bits = [(); 2].map(|()| encoding(&mut rng, $format));
                let [x, y] = bits.map(|bits| <$native>::from_bits(bits as _));
                let [a, b] = bits.map(|bits| Float::decode($format, &[word(&circuit, bits)]));
                // Rust promises nothing of the bits of a NaN.
                let check = |what: &str, got: Float, wanted: $native| {
                    let got = <$native>::from_bits(value(&got.encode()) as _);
                    let is_same = got.to_bits() == wanted.to_bits();
                    let is_right = is_same || (got.is_nan() && wanted.is_nan());
                    assert!(is_right, "{what} of {x:e}, {y:e}: {got:e} for {wanted:e}");
                };
                check("sum", a.apply(BinOp::Add, b).unwrap(), x + y);
                check("difference", a.apply(BinOp::Sub, b).unwrap(), x - y);
                check("product", a.apply(BinOp::Mul, b).unwrap(), x * y);
                check("quotient", a.apply(BinOp::Div, b).unwrap(), x / y);
                check("root", a.square_root(), x.sqrt());
                check("floor", a.to_integral(Rounding::Down), x.floor());
                check("ceil", a.to_integral(Rounding::Up), x.ceil());
                check("trunc", a.to_integral(Rounding::TowardsZero), x.trunc());
                check("round", a.to_integral(Rounding::TiesAway), x.round());
                check("rint", a.to_integral(Rounding::TiesToEven), x.round_ties_even());
                check("single", a.convert(Format::SINGLE).convert($format), x as f32 as $native);
                let extended =
                    Float::decode(Format::EXTENDED, &a.convert(Format::EXTENDED).encode());
                check("extended", extended.convert($format), x);
                check(
                    "extended floor",
                    extended.to_integral(Rounding::Down).convert($format),
                    x.floor(),
                );
                for op in COMPARISONS {
                    assert_eq!(value(&[a.compare(op, b)]), compare(op, x, y), "{x:e} {op:?} {y:e}");
                }
                if value(&[a.fits(63)]) == 1 {
                    assert_eq!(value(&[a.to_word()]) as i64, x as i64);
                }
                if value(&[a.fits(127)]) == 1 {
                    assert_eq!(value(&a.to_wide().halves()) as i128, x as i128);
                }
                let n = pattern(&mut rng, 128) >> rng.u32(..128);
                let (whole, signed) = (wide(&circuit, n), Type::Bits { width: 64, signed: true });
                check("u64", Float::from_word($format, whole.low), n as u64 as $native);
                check(
                    "i64",
                    Float::from_word($format, whole.low.cast(&signed)),
                    n as i64 as $native,
                );
                check("u128", Float::from_integer($format, whole, false), n as $native);
                check(
                    "i128",
                    Float::from_integer($format, wide(&circuit, !n), true),
                    !n as i128 as $native,
                );
            }
        }
    };
}

float_test!(single_precision_agrees_with_the_processor, Format::SINGLE, f32);
float_test!(double_precision_agrees_with_the_processor, Format::DOUBLE, f64);

#[test]
fn wide_integers_agree_with_the_processor() {
    let mut rng = Rng::with_seed(128);
    for _ in 0..TRIALS / 10 {
        let circuit = Circuit::default();
        let (x, y) = (
            pattern(&mut rng, 128),
            (pattern(&mut rng, 128) >> rng.choice([0, 60, 100]).unwrap()).max(1),
        );
        let (p, q, count) = (x as i128, y as i128, rng.u128(..128));
        for (op, operand, unsigned, signed) in [
            (BinOp::Add, y, x.wrapping_add(y), p.wrapping_add(q)),
            (BinOp::Sub, y, x.wrapping_sub(y), p.wrapping_sub(q)),
            (BinOp::Mul, y, x.wrapping_mul(y), p.wrapping_mul(q)),
            (BinOp::Div, y, x / y, p.wrapping_div(q)),
            (BinOp::Rem, y, x % y, p.wrapping_rem(q)),
            (BinOp::BitXor, y, x ^ y, p ^ q),
            (BinOp::Shl, count, x << count, p << count),
            (BinOp::Shr, count, x >> count, p >> count),
        ] {
            let (a, b) = (wide(&circuit, x), wide(&circuit, operand));
            let got = [false, true].map(|is_signed| value(&a.apply(op, b, is_signed).halves()));
            assert_eq!(got, [unsigned, signed as u128], "{x:#x} {op:?} {operand:#x}");
        }
        for op in COMPARISONS {
            let (a, b) = (wide(&circuit, x), wide(&circuit, y));
            let got = [false, true].map(|is_signed| value(&[a.compare(op, b, is_signed)]));
            assert_eq!(got, [compare(op, x, y), compare(op, p, q)], "{x:#x} {op:?} {y:#x}");
        }
    }
}

#[test]
fn a_circuit_is_emitted_in_linear_size() {
    let (circuit, mut size) = (Circuit::default(), 0);
    let input = |name| circuit.word(Var::local(name, Type::unsigned(64)).get());
    let [a, b] = ["a", "b"].map(|name| Float::decode(Format::DOUBLE, &[input(name)]));
    Circuit::emit(&a.apply(BinOp::Div, b).unwrap().encode(), |part: Expr| {
        part.visit(&mut |_| size += 1);
        Var::local("part", part.ty().clone()).get()
    });
    assert!((500..2500).contains(&size), "{size}");
}
