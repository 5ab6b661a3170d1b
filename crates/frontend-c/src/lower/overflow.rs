//! `__builtin_add_overflow`, `__builtin_smull_overflow` and the like.

use seqc_ir::BinOp;

use super::{Lowerer, RawCall, Value};
use crate::arithmetic::{Circuit, Wide, Word};
use crate::failure::{Result, invalid, unmodelled};
use crate::types::{CType, Int, Kind};

const OPERATORS: [(&str, BinOp); 3] =
    [("add", BinOp::Add), ("sub", BinOp::Sub), ("mul", BinOp::Mul)];

impl<'a> Lowerer<'a> {
    pub fn overflow(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        let Some((generic, op)) = OPERATORS.into_iter().find(|(word, _)| name.contains(word))
        else {
            return Ok(None);
        };
        let mut operands = [self.value(call.operand(0)?)?, self.value(call.operand(1)?)?];
        let last = self.value(call.operand(2)?)?;
        // `add_overflow_p` takes a value of the type, and stores nothing.
        let (ty, target) = match name.ends_with("_p") {
            true => (last.ty, None),
            false => self.pointee(last, call.syntax).map(|it| (it.ty.decayed(), Some(it)))?,
        };
        if !name.starts_with(generic) {
            let [a, b] = operands;
            operands = [self.convert(a, &ty)?, self.convert(b, &ty)?];
        }
        let circuit = Circuit::default();
        let (result, overflows) = self.checked_operation(&circuit, op, &operands, &ty)?;
        let [result, overflows] = &self.outputs(&[result, overflows])[..] else { unreachable!() };
        if let Some(target) = target {
            self.write(&target, Value::word(result.clone(), &ty))?;
        }
        Ok(Some(Value::int(overflows.clone(), Int::BOOL)))
    }

    /// `a op b` wrapped into `ty`, and whether that is not the exact result.
    fn checked_operation<'c>(
        &mut self,
        circuit: &'c Circuit,
        op: BinOp,
        [a, b]: &[Value; 2],
        ty: &CType,
    ) -> Result<(Word<'c>, Word<'c>)> {
        if [&a.ty, &b.ty, ty].iter().any(|ty| matches!(ty.kind, Kind::Int128 { .. })) {
            return unmodelled("an overflow check on 128-bit integers");
        }
        let Some(int) = ty.as_int() else { return invalid("the result must be an integer") };
        // The exact result fits 128 bits, with a sign unless it is a product of unsigned numbers.
        let is_signed = op != BinOp::Mul || a.ty.is_signed() || b.ty.is_signed();
        let (x, y) = (self.wide(circuit, a)?, self.wide(circuit, b)?);
        let is_narrow = [a, b].iter().all(|it| it.ty.as_int().is_some_and(|int| int.bits <= 32));
        let exact = match is_narrow {
            true => {
                let long = Int::LONG_LONG.with_sign(is_signed).ir();
                Wide::extended(x.low.apply(op, y.low).cast(&long), is_signed)
            }
            false => x.apply(op, y, is_signed),
        };
        let result = exact.low.cast(&int.ir());
        let kept = Wide::extended(result, int.signed);
        let changes_sign = kept.is_negative(int.signed) ^ exact.is_negative(is_signed);
        Ok((result, kept.compare(BinOp::Ne, exact, false) | changes_sign))
    }
}
