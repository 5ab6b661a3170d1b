//! The intrinsics by which the models of the C library speak of texts, formats and ranges.

use seqc_c_memory::Addresses;
use seqc_ir::{BinOp, Expr, Type, fold};

use super::format_dispatch::Task;
use super::{Lowerer, RawCall, Repr, Value};
use crate::failure::{Result, invalid};
use crate::formats;
use crate::types::Int;

impl<'a> Lowerer<'a> {
    pub fn library_intrinsic(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        Ok(Some(match name {
            "read_format" => self.format_intrinsic(Task::Read, call)?,
            "format" => self.format_intrinsic(Task::Print, call)?,
            "format_time" => self.format_intrinsic(Task::PrintTime, call)?,
            "scan" => self.format_intrinsic(Task::Scan, call)?,
            "is_result_used" => Value::flag((!self.discards_result).into()),
            "is_literal" => {
                Value::flag(matches!(self.value(call.operand(0)?)?.repr, Repr::Text(_)).into())
            }
            "literal_span" => {
                let Repr::Text(text) = self.value(call.operand(0)?)?.repr else {
                    return invalid("only a literal has a constant length");
                };
                let end = self.constant(call.operand(1)?)?;
                let span = formats::bytes(&text).into_iter().take_while(|&it| end != it.into());
                Value::number(span.count() as u64, self.target.size_t())
            }
            "is_computed" => match self.value(call.operand(0)?)? {
                Value { repr: Repr::Text(_), .. } => Value::flag(false.into()),
                pointer => {
                    let pointer = self.word(&pointer)?;
                    Value::flag(self.memory.points_to(pointer, Addresses::NoLiteral))
                }
            },
            "element" => {
                let (array, index) = (self.value(call.operand(0)?)?, self.value(call.operand(2)?)?);
                let length = self.value(call.operand(1)?)?.as_const();
                let length = length.and_then(|it| i32::try_from(it).ok()).map(|it| it as u64);
                self.advance(array, index, length)?
            }
            "between" => {
                let low = self.operand_as(call.operand(0)?, Int::LONG_LONG)?;
                let high = self.operand_as(call.operand(1)?, Int::LONG_LONG)?;
                let steps = self.up_to(fold::binary(BinOp::Sub, &high, &low));
                Value::int(fold::binary(BinOp::Add, &low, &steps), Int::LONG_LONG)
            }
            _ => return Ok(None),
        }))
    }

    /// Any number from 0 to `most`. If that is a constant, the choice has no more bits than it takes.
    fn up_to(&mut self, most: Expr) -> Expr {
        let limit = fold::cast(&most, &Type::unsigned(64));
        let bits = match limit.as_const() {
            Some(0) => return most,
            known => known.map_or(64, |most| most.ilog2() + 1),
        };
        let chosen =
            fold::cast(&self.b().choose("outcome", Type::unsigned(bits)).get(), limit.ty());
        fold::cast(&fold::ite(&fold::binary(BinOp::Le, &chosen, &limit), chosen, limit), most.ty())
    }
}
