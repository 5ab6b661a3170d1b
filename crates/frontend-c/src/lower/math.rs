//! `<math.h>`, and the builtins that its macros stand for. What is not computed exactly is cut.

use seqc_ir::BinOp;

use super::{Lowerer, RawCall, Repr, Value};
use crate::arithmetic::{Circuit, Float, Rounding, Word};
use crate::failure::{Result, unmodelled};
use crate::literals;
use crate::types::{CType, Int, Kind};

#[derive(Clone, Copy)]
enum Function {
    Infinity,
    Nan,
    Magnitude,
    CopySign,
    Integral(Rounding),
    /// It gives a `long`, or else a `long long`.
    Integer(Rounding, bool),
    /// Of two numbers, the one that so compares to the other.
    Extreme(BinOp),
    SquareRoot,
    /// The rest take any floating type as it is.
    Test(for<'c> fn(Float<'c>) -> Word<'c>),
    Relation(for<'c> fn(Float<'c>, Float<'c>) -> Word<'c>),
    Classify,
}

/// By the name for `double`.
const FUNCTIONS: &[(&str, Function)] = {
    use Function::*;
    &[
        ("inf", Infinity),
        ("huge_val", Infinity),
        ("nan", Nan),
        ("fabs", Magnitude),
        ("copysign", CopySign),
        ("floor", Integral(Rounding::Down)),
        ("ceil", Integral(Rounding::Up)),
        ("trunc", Integral(Rounding::TowardsZero)),
        ("round", Integral(Rounding::TiesAway)),
        ("rint", Integral(Rounding::TiesToEven)),
        ("nearbyint", Integral(Rounding::TiesToEven)),
        ("lround", Integer(Rounding::TiesAway, true)),
        ("llround", Integer(Rounding::TiesAway, false)),
        ("lrint", Integer(Rounding::TiesToEven, true)),
        ("llrint", Integer(Rounding::TiesToEven, false)),
        ("fmin", Extreme(BinOp::Lt)),
        ("fmax", Extreme(BinOp::Gt)),
        ("sqrt", SquareRoot),
        ("isnan", Test(|x| x.is_nan())),
        ("isinf", Test(signed_infinity)),
        ("isinf_sign", Test(signed_infinity)),
        ("isfinite", Test(|x| x.is_finite())),
        ("finite", Test(|x| x.is_finite())),
        ("isnormal", Test(|x| x.is_normal())),
        ("signbit", Test(|x| x.is_negative)),
        // The macros of older headers call these.
        ("__isnan", Test(|x| x.is_nan())),
        ("__isinf", Test(signed_infinity)),
        ("__finite", Test(|x| x.is_finite())),
        ("__signbit", Test(|x| x.is_negative)),
        ("isless", Relation(|x, y| x.compare(BinOp::Lt, y))),
        ("islessequal", Relation(|x, y| x.compare(BinOp::Le, y))),
        ("isgreater", Relation(|x, y| x.compare(BinOp::Gt, y))),
        ("isgreaterequal", Relation(|x, y| x.compare(BinOp::Ge, y))),
        ("islessgreater", Relation(|x, y| x.compare(BinOp::Lt, y) | x.compare(BinOp::Gt, y))),
        ("isunordered", Relation(|x, y| x.is_nan() | y.is_nan())),
        ("fpclassify", Classify),
    ]
};

/// An arbitrary result of one of these could make a false bug.
const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh drem erf erfc exp exp10 exp2 expm1 \
    fdim fma fmod frexp gamma hypot ilogb j0 j1 jn ldexp lgamma log log10 log1p log2 logb modf nextafter \
    nexttoward pow remainder remquo scalb scalbln scalbn significand sin sincos sinh tan tanh tgamma y0 y1 yn \
    __fpclassify fesetround fesetenv feupdateenv feenableexcept fetestexcept";

fn signed_infinity(x: Float) -> Word {
    let one = x.is_negative.as_i32().constant(1);
    x.is_infinite().select(x.is_negative.select(-one, one), 0)
}

impl<'a> Lowerer<'a> {
    /// The result, if `name` is a function of `<math.h>`.
    pub fn math_call(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        let target = &self.target;
        let suffixes =
            [("", target.natural(8)), ("f", target.natural(4)), ("l", target.long_double())];
        for (suffix, extent) in suffixes {
            let Some(stem) = name.strip_suffix(suffix) else { continue };
            if let Some((_, function)) = FUNCTIONS.iter().find(|(name, _)| *name == stem) {
                return self.math_function(*function, &Kind::Float(extent).into(), call).map(Some);
            }
            if INEXACT.split_whitespace().any(|it| it == stem) && self.is_declared_inexact(call) {
                return unmodelled(format!("`{name}`"));
            }
        }
        Ok(None)
    }

    /// A program may declare a `log` of its own, which then has nothing to do with numbers.
    fn is_declared_inexact(&self, call: RawCall<'a>) -> bool {
        let declared = self.symbols.external.get(call.name).map(|&id| &self.symbols[id].ty);
        let params = declared.and_then(CType::as_function).and_then(|it| it.params.as_ref());
        call.name.starts_with("fe")
            || params.is_none_or(|all| all.iter().any(|ty| matches!(ty.kind, Kind::Float(_))))
    }

    fn math_function(
        &mut self,
        function: Function,
        ty: &CType,
        call: RawCall<'a>,
    ) -> Result<Value> {
        let circuit = Circuit::default();
        let operand = |this: &mut Self, index| {
            let value = this.value(call.operand(index)?).and_then(|it| this.convert(it, ty))?;
            this.float(&circuit, &value)
        };
        let result = match function {
            Function::Infinity => {
                return self.float_constant(literals::named_float("inf", self.format(ty)?)?, ty);
            }
            Function::Nan => {
                return match self.value(call.operand(0)?)?.repr {
                    Repr::Text(tag) if tag.units.is_empty() => {
                        self.float_constant(literals::named_float("nan", self.format(ty)?)?, ty)
                    }
                    _ => unmodelled("a NaN with a payload"),
                };
            }
            Function::Magnitude => {
                operand(self, 0).map(|x| x.with_sign(x.is_negative.flag(false)))?
            }
            Function::CopySign => operand(self, 0)?.with_sign(operand(self, 1)?.is_negative),
            Function::Integral(rounding) => operand(self, 0)?.to_integral(rounding),
            Function::Integer(rounding, is_long) => {
                let whole = operand(self, 0)?.to_integral(rounding);
                let int = if is_long { self.target.long() } else { Int::LONG_LONG };
                return self.float_value(whole, ty).and_then(|it| self.convert(it, &int.into()));
            }
            Function::Extreme(op) => {
                let (x, y) = (operand(self, 0)?, operand(self, 1)?);
                y.unless(y.is_nan() | x.compare(op, y), x)
            }
            Function::SquareRoot => {
                self.require_arithmetic(ty)?;
                let x = operand(self, 0)?;
                self.domain_error_if(x.is_negative & !x.is_zero() & !x.is_nan())?;
                x.square_root()
            }
            Function::Test(test) => {
                let x = self.value(call.operand(0)?).and_then(|it| self.any_float(&circuit, it))?;
                return Ok(Value::int(self.output(test(x)), Int::INT));
            }
            Function::Relation(relation) => {
                let (a, b) = (self.value(call.operand(0)?)?, self.value(call.operand(1)?)?);
                let ty = self.common_type(&a.ty, &b.ty)?;
                let (a, b) = (self.convert(a, &ty)?, self.convert(b, &ty)?);
                let holds = relation(self.any_float(&circuit, a)?, self.any_float(&circuit, b)?);
                return Ok(Value::flag(self.output(holds)));
            }
            Function::Classify => return self.classify(call),
        };
        self.float_value(result, ty)
    }

    fn any_float<'c>(&mut self, circuit: &'c Circuit, mut value: Value) -> Result<Float<'c>> {
        if value.ty.as_int().is_some() {
            value = self.convert(value, &self.double())?;
        }
        self.float(circuit, &value)
    }

    /// The operands are the results for a NaN, an infinity, a normal number, a subnormal one and zero, and the number.
    fn classify(&mut self, call: RawCall<'a>) -> Result<Value> {
        let circuit = Circuit::default();
        let x = self.value(call.operand(5)?).and_then(|it| self.any_float(&circuit, it))?;
        let mut class = x.is_negative.as_i32().constant(self.constant(call.operand(3)?)?);
        for (index, is_it) in
            [(0, x.is_nan()), (1, x.is_infinite()), (2, x.is_normal()), (4, x.is_zero())]
        {
            class = is_it.select(class.constant(self.constant(call.operand(index)?)?), class);
        }
        Ok(Value::int(self.output(class), Int::INT))
    }

    fn domain_error_if(&mut self, cond: Word) -> Result<()> {
        let cond = self.output(cond);
        if cond.as_bool() == Some(false) || self.is_unevaluated() {
            return Ok(());
        }
        self.when(cond, |this| this.call_named("__seqc_domain_error", Vec::new()).map(drop))
    }
}
