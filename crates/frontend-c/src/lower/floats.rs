//! Floating point. A value is its bits, and each operation is a circuit on those.

use lang_c::ast::FloatFormat;
use seqc_ir::{BinOp, Expr, Type, fold};

use super::{Lowerer, Value};
use crate::arithmetic::{Circuit, Float, Format, Word};
use crate::failure::{Result, invalid, unmodelled};
use crate::literals;
use crate::types::{CType, Int, Kind};

impl Lowerer<'_> {
    pub fn float_literal(&self, literal: &lang_c::ast::Float) -> Result<Value> {
        let ty = CType::from(match &literal.suffix.format {
            _ if literal.suffix.imaginary => return unmodelled("complex numbers"),
            FloatFormat::Float => Kind::Float(self.target.natural(4)),
            FloatFormat::Double => Kind::Float(self.target.natural(8)),
            FloatFormat::LongDouble => Kind::Float(self.target.long_double()),
            FloatFormat::TS18661Format(format) => self.interchange_type(format),
        });
        self.float_constant(literals::float(literal, self.format(&ty)?)?, &ty)
    }

    pub fn float_constant(&self, bits: u128, ty: &CType) -> Result<Value> {
        let leaves = self.target.leaves(ty)?.into_iter();
        let words = leaves.map(|leaf| fold::number((bits >> (8 * leaf.offset)) as u64, &leaf.ty));
        Ok(Value::from_leaves(words.collect(), ty))
    }

    pub fn format(&self, ty: &CType) -> Result<Format> {
        match ty.kind {
            Kind::Float(extent) => Ok(Format::of_size(extent.size)),
            Kind::Opaque(_, what) => unmodelled(what),
            _ => invalid("this must be a floating-point number"),
        }
    }

    /// The leaves of `value`, as inputs of a circuit.
    pub fn inputs<'c>(&mut self, circuit: &'c Circuit, value: &Value) -> Result<Vec<Word<'c>>> {
        let leaves = self.leaves(value)?.into_iter();
        Ok(leaves.map(|leaf| circuit.word(self.materialize("operand", leaf))).collect())
    }

    pub fn outputs(&mut self, words: &[Word]) -> Vec<Expr> {
        Circuit::emit(words, |part| self.materialize("part", part))
    }

    pub fn output(&mut self, word: Word) -> Expr {
        self.outputs(&[word]).remove(0)
    }

    pub fn float<'c>(&mut self, circuit: &'c Circuit, value: &Value) -> Result<Float<'c>> {
        let format = self.format(&value.ty)?;
        let mut words: Vec<Word> =
            self.inputs(circuit, value)?.iter().map(|it| it.as_u64()).collect();
        // The `long double` of i386.
        if let [low, high, top] = words[..] {
            words = vec![low | (high << 32), top];
        }
        Ok(Float::decode(format, &words))
    }

    pub fn float_value(&mut self, float: Float, ty: &CType) -> Result<Value> {
        let (words, leaves) = (float.encode(), self.target.leaves(ty)?);
        let part = |offset: u64| words[offset as usize / 8] >> i128::from(offset % 8 * 8);
        let parts: Vec<Word> = leaves.iter().map(|leaf| part(leaf.offset).cast(&leaf.ty)).collect();
        Ok(Value::from_leaves(self.outputs(&parts), ty))
    }

    /// Fails unless there is arithmetic in this type.
    pub fn require_arithmetic(&self, ty: &CType) -> Result<()> {
        match self.format(ty)? {
            Format::EXTENDED => unmodelled("arithmetic on `long double`"),
            Format::HALF => unmodelled("arithmetic on `_Float16`"),
            _ => Ok(()),
        }
    }

    /// The operands have one type.
    pub fn on_floats(&mut self, op: BinOp, a: &Value, b: &Value) -> Result<Value> {
        let circuit = Circuit::default();
        let (x, y) = (self.float(&circuit, a)?, self.float(&circuit, b)?);
        if op.is_comparison() {
            return Ok(Value::flag(self.output(x.compare(op, y))));
        }
        self.require_arithmetic(&a.ty)?;
        let Some(result) = x.apply(op, y) else {
            return invalid("this operator takes only integers");
        };
        self.float_value(result, &a.ty)
    }

    pub fn negate_float(&mut self, value: &Value) -> Result<Value> {
        let circuit = Circuit::default();
        let negated = self.float(&circuit, value)?.negated();
        self.float_value(negated, &value.ty)
    }

    pub fn float_truth(&mut self, value: &Value) -> Result<Expr> {
        let circuit = Circuit::default();
        let is_zero = self.float(&circuit, value)?.is_zero();
        Ok(self.output(!is_zero))
    }

    pub fn convert_to_float(&mut self, value: &Value, to: &CType) -> Result<Value> {
        let (circuit, format) = (Circuit::default(), self.format(to)?);
        let float = match value.ty.kind {
            Kind::Int(_) => Float::from_word(format, self.inputs(&circuit, value)?[0]),
            Kind::Int128 { .. } if format == Format::EXTENDED => {
                return unmodelled("converting a 128-bit integer to `long double`");
            }
            Kind::Int128 { signed } => {
                Float::from_integer(format, self.wide(&circuit, value)?, signed)
            }
            _ => self.float(&circuit, value)?.convert(format),
        };
        self.float_value(float, to)
    }

    /// What does not fit is undefined. It gives what the processor does, and is cut where gcc would fold it instead.
    pub fn float_to_integer(&mut self, value: &Value, to: &CType) -> Result<Value> {
        const OUT_OF_RANGE: &str =
            "converting a floating-point number to an integer that cannot hold it";
        self.openmp.truncations += 1;
        let circuit = Circuit::default();
        let float = self.float(&circuit, value)?;
        let int = match to.kind {
            Kind::Int(int) => int,
            Kind::Int128 { signed } => {
                let whole = float.to_wide();
                let keeps_sign = whole.is_zero() | whole.is_negative(signed).is(float.is_negative);
                let fits = self.output(float.fits(128) & keeps_sign);
                self.when(!fits, |this| this.cut(OUT_OF_RANGE));
                return Ok(self.wide_value(whole, to));
            }
            _ => return invalid("a floating-point number cannot be converted to a pointer"),
        };
        // The processor converts to `int` or to `long long`, and gives the least of those if it cannot.
        let bits = if int.ir().fits_in(&Int::INT.ir()) { 31 } else { 63 };
        let whole = float.to_word();
        let is_large = int.ir() == Type::unsigned(64);
        let fits = float.fits(bits) | (float.fits(64) & !float.is_negative & whole.flag(is_large));
        if let Some(magnitude) = float.is_negative.select(-whole, whole).as_const() {
            let sign = if float.is_negative.as_const() == Some(1) { -1 } else { 1 };
            if float.fits(64).as_const() != Some(1) || !int.holds(sign * magnitude) {
                return Ok(self.cut_as(OUT_OF_RANGE, to));
            }
        }
        Ok(Value::int(self.output(fits.select(whole, -1 << bits).cast(&int.ir())), int))
    }
}
