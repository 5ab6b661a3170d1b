//! `memcpy`, `memmove` and `memset` of a constant size, member by member.
//!
//! The models work on bytes, which would split every variable that they touch.

use lang_c::ast::Expression;
use seqc_ir::{BinOp, Expr, fold};

use super::{Lowerer, Lvalue, Operand, RawCall, Repr, SymbolId, Syntax, Value};
use crate::failure::Result;
use crate::layout::{Leaf, cover};
use crate::types::{CType, Int, Kind, Length};

/// With more, clearing a whole object is one step.
const MAX_SINGLE_CLEARS: usize = 64;

impl<'a> Lowerer<'a> {
    pub fn block_copy(&mut self, id: SymbolId, call: RawCall<'a>) -> Result<Option<Value>> {
        let RawCall { name, operands: [to, from, size], syntax } = call else { return Ok(None) };
        let (to, from) = (self.uncast(to)?, self.uncast(from)?);
        let size =
            self.value(size).and_then(|size| self.convert(size, &self.target.size_t().into()))?;
        let (to, from) = (self.checked(to), self.checked(from));
        let is_set = name == "memset";
        let constant =
            size.as_const().filter(|_| to.ty.is_pointer() && from.ty.is_pointer() != is_set);
        let leaves = constant.and_then(|size| self.block_leaves([&to, &from], size as u64));
        let is_long = leaves.as_ref().is_none_or(|leaves| leaves.len() > MAX_SINGLE_CLEARS);
        self.at(self.span(syntax), |this| {
            if let Repr::Pointer(address) = &to.repr
                && is_set
                && is_long
                && from.as_const() == Some(0)
                && address.offset == 0
                && address.indexes.is_empty()
                && let Some(size) = constant
                && this.objects.sizes.get(&address.base) == Some(&(size as u64))
            {
                this.b().switch_point();
                this.memory.fill(&mut this.body.b, address.base.clone(), false);
                return Ok(Some(to));
            }
            let Some(leaves) = leaves else {
                let result = CType::void().pointer();
                return this.call_symbol(id, vec![to, from, size], &result).map(Some);
            };
            let words = if is_set {
                this.repeated_byte(from, &leaves)?
            } else {
                this.block(from, syntax).and_then(|source| this.load(&source, &leaves))?
            };
            let target = this.block(to.clone(), syntax)?;
            this.store(&target, &leaves, words).map(|()| Some(to))
        })
    }

    /// The value of an operand, with the pointer type that it had before any cast.
    fn uncast(&mut self, operand: Operand<'a>) -> Result<Value> {
        if let Expression::Cast(cast) = &operand.node
            && self.type_of(operand)?.is_pointer()
            && self.type_of(&cast.node.expression)?.decayed().is_pointer()
        {
            return self.uncast(&cast.node.expression);
        }
        self.value(operand)
    }

    /// The first `size` bytes at the pointers, split as the type that says most has it.
    fn block_leaves(&self, pointers: [&Value; 2], size: u64) -> Option<Vec<Leaf>> {
        let types = pointers.into_iter().rev().filter_map(|pointer| pointer.ty.pointee());
        let sized = types.filter_map(|ty| Some((ty, self.target.size(ty).ok()?)));
        let sized = sized.filter(|(ty, size)| !ty.is_void() && *size > 0);
        let (element, stride) = sized.max_by_key(|(_, size)| *size > 1)?;
        let array = element.clone().array(Length::Fixed(size.div_ceil(stride)));
        Some(cover(self.target.leaves(&array).ok()?, size))
    }

    fn block(&mut self, pointer: Value, syntax: Syntax) -> Result<Lvalue> {
        Ok(Lvalue { ty: Kind::Void.into(), ..self.pointee(pointer, syntax)? })
    }

    fn repeated_byte(&mut self, byte: Value, leaves: &[Leaf]) -> Result<Vec<Expr>> {
        let byte = self.word_as(byte, Int::CHAR.with_sign(false))?;
        let repeated =
            |leaf: &Leaf| fold::with(BinOp::Mul, &fold::cast(&byte, &leaf.ty), u64::MAX / 0xff);
        Ok(leaves.iter().map(repeated).collect())
    }
}
