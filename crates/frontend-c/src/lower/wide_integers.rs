//! `__int128`. A value is two leaves, and each operation is a circuit on those.

use seqc_ir::{BinOp, Expr, Guard, UnOp, fold};

use super::{Lowerer, Syntax, Value};
use crate::arithmetic::{Circuit, Wide};
use crate::failure::{Result, invalid};
use crate::types::{CType, Kind};

impl Lowerer<'_> {
    /// Of any integer or pointer.
    pub fn wide<'c>(&mut self, circuit: &'c Circuit, value: &Value) -> Result<Wide<'c>> {
        Ok(match (&value.ty.kind, &self.inputs(circuit, value)?[..]) {
            (Kind::Int128 { .. }, &[low, high]) => Wide { low, high },
            (Kind::Int(int), &[word]) => Wide::extended(word, int.signed),
            // gcc extends the sign of a pointer.
            (Kind::Pointer(_), &[word]) => {
                Wide::extended(word.cast(&self.target.ptrdiff_t().ir()), true)
            }
            _ => return invalid("this operator takes only integers"),
        })
    }

    /// Of any integer or pointer type.
    pub fn wide_value(&mut self, wide: Wide, ty: &CType) -> Value {
        match ty.kind {
            Kind::Int128 { .. } => Value::from_leaves(self.outputs(&wide.halves()), ty),
            _ => Value::word(self.output(wide.low.cast(&self.word_type(ty))), ty),
        }
    }

    pub fn convert_wide(&mut self, value: &Value, to: &CType) -> Result<Value> {
        let circuit = Circuit::default();
        self.wide(&circuit, value).map(|wide| self.wide_value(wide, to))
    }

    pub fn wide_truth(&mut self, value: &Value) -> Result<Expr> {
        let circuit = Circuit::default();
        self.wide(&circuit, value).map(|wide| self.output(!wide.is_zero()))
    }

    pub fn on_wide(&mut self, op: UnOp, value: &Value) -> Result<Value> {
        let circuit = Circuit::default();
        let wide = self.wide(&circuit, value)?;
        let result =
            if op == UnOp::Neg { wide.negated_if(wide.low.flag(true)) } else { wide.complement() };
        Ok(self.wide_value(result, &value.ty))
    }

    /// One operand has 128 bits, and so has their common type `ty`.
    pub fn on_wides(
        &mut self,
        op: BinOp,
        [a, b]: [Value; 2],
        ty: &CType,
        syntax: Syntax,
    ) -> Result<Value> {
        let (circuit, is_shift) = (Circuit::default(), matches!(op, BinOp::Shl | BinOp::Shr));
        let (x, y) = (self.wide(&circuit, &a)?, self.wide(&circuit, &b)?);
        let ty = if is_shift { self.promote(a)?.ty } else { ty.clone() };
        let is_signed = ty.is_signed();
        if op.is_comparison() {
            return Ok(Value::flag(self.output(x.compare(op, y, is_signed))));
        }
        let check = match op {
            BinOp::Div | BinOp::Rem => Some(((!y.is_zero()).as_u64(), Guard::NonZero)),
            _ if is_shift => {
                let bits = 8 * i128::from(self.target.size(&ty)?);
                Some((y.high.is(0).select(y.low, bits), Guard::Within(0, bits - 1)))
            }
            _ => None,
        };
        if let Some((word, guard)) = check {
            let checked = fold::checked(self.output(word), guard, self.span(syntax));
            self.force_checks(checked);
        }
        Ok(self.wide_value(x.apply(op, y, is_signed), &ty))
    }
}
