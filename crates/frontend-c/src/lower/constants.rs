//! What can be known of an expression without running it.

use seqc_c_memory::Address;
use seqc_ir::{BinOp, Expr, fold};

use super::{Body, Lowerer, Mode, Operand, Repr};
use crate::failure::{Failure, Result, unmodelled};
use crate::types::{CType, Kind, Length};

impl<'a> Lowerer<'a> {
    /// Runs `read`, and drops the code that it emits.
    pub fn unevaluated<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let scratch = Body::new(self.body.b.span);
        let outer = std::mem::replace(&mut self.body, scratch);
        let result = self.in_mode(Mode::Unevaluated, read);
        self.body = outer;
        result
    }

    /// An address in unevaluated code.
    pub fn dummy_address(&self) -> Address {
        self.dummy.get().into()
    }

    /// In unevaluated code, keeps an expression from passing for a constant.
    pub fn note_effect(&mut self) {
        self.b().switch_point();
    }

    /// The type of an expression, before an array or function decays.
    pub fn type_of(&mut self, expression: Operand<'a>) -> Result<CType> {
        Ok(self.unevaluated(|this| this.lvalue(expression))?.ty)
    }

    /// The value of an integer expression, if it is constant and has no effect.
    pub fn try_constant(&mut self, expression: Operand<'a>) -> Result<Option<i128>> {
        let (code, value) = self.unevaluated(|this| this.nested(|this| this.value(expression)));
        Ok(match value?.repr {
            Repr::Int(value) if code.block.is_empty() => value.as_const(),
            _ => None,
        })
    }

    pub fn constant(&mut self, expression: Operand<'a>) -> Result<i128> {
        self.try_constant(expression)?.ok_or_else(|| {
            Failure::invalid("this must be an integer constant").at(self.span(expression.span))
        })
    }

    /// `sizeof`, also of a variable array.
    pub fn size_of(&self, ty: &CType) -> Result<Expr> {
        let (count, stride) = self.size_factors(ty)?;
        Ok(fold::with(BinOp::Mul, &count, stride))
    }

    /// The size, as the product of a part that may vary and a constant one.
    pub fn size_factors(&self, ty: &CType) -> Result<(Expr, u64)> {
        let size_t = self.memory.pointer_type();
        let (element, length) = match (&ty.kind, self.target.size(ty)) {
            (_, Ok(size)) => return Ok((fold::number(1, &size_t), size)),
            (Kind::Array(_, Length::Variable(length)), _)
                if length.as_var() == Some(&self.dummy) && !self.is_unevaluated() =>
            {
                return unmodelled("an array whose length is in an unevaluated operand");
            }
            (Kind::Array(element, Length::Variable(length)), _) => (element, length.clone()),
            (Kind::Array(element, Length::Fixed(length)), Err(failure)) if !failure.is_cut => {
                (element, fold::number(*length, &size_t))
            }
            (_, Err(failure)) => return Err(failure),
        };
        let (count, stride) = self.size_factors(element)?;
        Ok((fold::binary(BinOp::Mul, &length, &count), stride))
    }
}
