//! `scanf` and `fscanf` of integers, from a stream that may hold anything.
//!
//! A model in C cannot reach a variable list of arguments. With any other format they have no model.

use lang_c::ast::Expression;
use seqc_ir::{BinOp, Type, fold};

use super::{Lowerer, RawCall, Value};
use crate::failure::Result;
use crate::literals::Text;
use crate::types::{CType, Int};

impl<'a> Lowerer<'a> {
    /// The result of the call, if it is one of these.
    pub fn scan(&mut self, call: RawCall<'a>) -> Result<Option<Value>> {
        let RawCall { name, operands, syntax } = call;
        let (stream, format, targets) = match (name.trim_start_matches("__isoc99_"), operands) {
            ("scanf", [format, targets @ ..]) => (None, format, targets),
            ("fscanf", [stream, format, targets @ ..]) => (Some(stream), format, targets),
            _ => return Ok(None),
        };
        let Expression::StringLiteral(format) = &format.node else { return Ok(None) };
        let format = Text::parse(&format.node, &self.target).to_string_lossy();
        let Some(sizes) = self.conversions(&format).filter(|it| it.len() == targets.len()) else {
            return Ok(None);
        };
        for (target, size) in targets.iter().zip(sizes) {
            let pointer = self.type_of(target)?.decayed();
            let is_integer = |ty: &&CType| ty.as_int().is_some() && !ty.is_bool();
            let integer = pointer.pointee().filter(is_integer);
            if integer.and_then(|ty| self.target.size(ty).ok()) != Some(size) {
                return Ok(None);
            }
        }

        stream.map(|stream| self.value(stream)).transpose()?;
        let place = |it: &'a _| self.value(it).and_then(|pointer| self.pointee(pointer, it.span));
        let places = targets.iter().map(place).collect::<Result<Vec<_>>>()?;
        self.at(self.span(syntax), |this| {
            // How many conversions succeed, or `EOF`.
            let width = (places.len() + 1).ilog2() + 1;
            let count = this.b().choose("choice", Type::unsigned(width)).get();
            let outcomes = places.len() as u64 + 2;
            let count = fold::with(BinOp::Rem, &fold::cast(&count, &Int::INT.ir()), outcomes);
            let count = this.snapshot("scanned", fold::with(BinOp::Sub, &count, 1));
            for (earlier, place) in places.iter().enumerate() {
                this.when(fold::with(BinOp::Gt, &count, earlier as u64), |this| {
                    let value = this.arbitrary(&place.ty);
                    this.write(place, value)
                })?;
            }
            Ok(Some(Value::int(count, Int::INT)))
        })
    }

    /// The size of what each conversion stores, if the format has only white space, literal text, and conversions
    /// that can give any integer of that size.
    fn conversions(&self, format: &str) -> Option<Vec<u64>> {
        let long = self.target.size(&self.target.long().into()).ok()?;
        let lengths = [("hh", 1), ("h", 2), ("ll", 8), ("j", 8), ("l", long), ("z", long), ("", 4)];
        let size = |conversion: &str| {
            let (length, size) =
                lengths.iter().find(|(length, _)| conversion.starts_with(length))?;
            conversion[length.len()..].starts_with(['d', 'i', 'u', 'o', 'x', 'X']).then_some(*size)
        };
        let sizes: Vec<u64> = format.split('%').skip(1).map(size).collect::<Option<_>>()?;
        (!sizes.is_empty()).then_some(sizes)
    }
}
