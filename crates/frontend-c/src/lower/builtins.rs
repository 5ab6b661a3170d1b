//! gcc's `__builtin_*` functions. Those that are not here are the library functions of the same name.

use lang_c::ast::Expression;
use seqc_c_memory::Storage;
use seqc_ir::{BinOp, Claim, Expr, fold};

use super::conversions::float;
use super::{Lowerer, RawCall, Value};
use crate::failure::{Result, invalid, unmodelled};
use crate::types::{CType, Int};

impl<'a> Lowerer<'a> {
    pub fn builtin(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        let size_t = self.target.size_t();
        Ok(Some(match name {
            "expect" | "expect_with_probability" => {
                let value = self.value(call.operand(0)?)?;
                call.operands[1..].iter().try_for_each(|hint| self.effect(hint))?;
                self.convert(value, &self.target.long().into())?
            }
            "assume_aligned" => {
                let pointer = self.value(call.operand(0)?)?;
                self.convert(pointer, &CType::void().pointer())?
            }
            "constant_p" => Value::flag(self.try_constant(call.operand(0)?)?.is_some().into()),
            "choose_expr" => {
                let is_first = self.constant(call.operand(0)?)? != 0;
                self.value(call.operand(if is_first { 1 } else { 2 })?)?
            }
            "types_compatible_p" => {
                let (Expression::SizeOfTy(a), Expression::SizeOfTy(b)) =
                    (&call.operand(0)?.node, &call.operand(1)?.node)
                else {
                    return invalid("both arguments must be types");
                };
                let (a, b) = (self.type_name(&a.node.0)?, self.type_name(&b.node.0)?);
                Value::flag(a.is_compatible(&b).into())
            }
            "object_size" | "dynamic_object_size" => {
                let is_upper_bound = self.constant(call.operand(1)?)? < 2;
                Value::number(-i128::from(is_upper_bound), size_t)
            }
            "va_start" | "va_end" | "va_copy" => self.va_builtin(name, call)?,
            "prefetch" => self.effect(call.operand(0)?).map(|()| Value::void())?,
            "unreachable" | "trap" => {
                self.at(self.span(call.syntax), |this| {
                    if name == "unreachable" {
                        this.b().assert(false, Claim::ValidCall);
                    }
                    this.body.end_process();
                });
                Value::void()
            }
            "alloca" => {
                let size = self.operand_as(call.operand(0)?, size_t)?;
                self.allocate(size, Storage::Heap { zeroed: false }, call.syntax)
            }
            "inf" | "huge_val" => float(Some(f64::INFINITY), self.target.natural(8)),
            "inff" | "huge_valf" => float(Some(f64::INFINITY), self.target.natural(4)),
            "bswap16" => self.swap_bytes(call, Int::SHORT)?,
            "bswap32" => self.swap_bytes(call, Int::INT)?,
            "bswap64" => self.swap_bytes(call, Int::LONG_LONG)?,
            _ if name.ends_with("_overflow") => return self.overflow(name, call),
            _ => return self.count_bits(name, call),
        }))
    }

    fn swap_bytes(&mut self, call: RawCall<'a>, int: Int) -> Result<Value> {
        let int = int.with_sign(false);
        let word = self.operand_as(call.operand(0)?, int)?;
        let word = self.materialize("swapped", word);
        let swapped = (0..int.bits).step_by(8).fold(Expr::zero(word.ty()), |swapped, bit| {
            let byte = fold::with(BinOp::BitAnd, &fold::with(BinOp::Shr, &word, bit), 0xff);
            fold::binary(BinOp::BitOr, &swapped, &fold::with(BinOp::Shl, &byte, int.bits - 8 - bit))
        });
        Ok(Value::int(swapped, int))
    }

    fn count_bits(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        let kind = name.trim_end_matches('l');
        let int = match (kind, name.len() - kind.len()) {
            ("popcount" | "parity" | "clz" | "ctz" | "ffs", longs @ ..3) => {
                [Int::INT, self.target.long(), Int::LONG_LONG][longs].with_sign(false)
            }
            _ => return Ok(None),
        };
        let word = self.operand_as(call.operand(0)?, int)?;
        let word = self.materialize("counted", word);
        let number = |value: u8| fold::number(value, &Int::INT.ir());
        let is_set = |bit: u8| fold::truth(&fold::with(BinOp::BitAnd, &word, 1u64 << bit));
        let first_set = |bit_at: &dyn Fn(u8) -> u8, first: u8, none: u8| {
            let choose = |rest, n: u8| fold::ite(&is_set(bit_at(n)), number(first + n), rest);
            (0..int.bits).rev().fold(number(none), choose)
        };
        let count = || {
            let bits = (0..int.bits).map(|bit| fold::cast(&is_set(bit), &Int::INT.ir()));
            bits.fold(number(0), |sum, bit| fold::binary(BinOp::Add, &sum, &bit))
        };
        let result = match kind {
            "popcount" => count(),
            "parity" => fold::with(BinOp::BitAnd, &count(), 1),
            "clz" => first_set(&|n| int.bits - 1 - n, 0, int.bits),
            "ctz" => first_set(&|n| n, 0, int.bits),
            _ => first_set(&|n| n, 1, 0),
        };
        Ok(Some(Value::int(self.materialize(kind, result), Int::INT)))
    }

    /// `add_overflow`, `saddl_overflow` and the like.
    fn overflow(&mut self, name: &str, call: RawCall<'a>) -> Result<Option<Value>> {
        let operators = [("add", BinOp::Add), ("sub", BinOp::Sub), ("mul", BinOp::Mul)];
        let Some((generic, op)) = operators.into_iter().find(|(word, _)| name.contains(word))
        else {
            return Ok(None);
        };
        let (a, b) = (self.value(call.operand(0)?)?, self.value(call.operand(1)?)?);
        let target = self.value(call.operand(2)?).and_then(|it| self.pointee(it, call.syntax))?;
        let Some(int) = target.ty.as_int() else { return invalid("the result must be an integer") };
        let mut operand = |value: Value| {
            let ty = if name.starts_with(generic) { value.ty.clone() } else { int.into() };
            self.word_as(value, ty).map(|word| self.snapshot("operand", word))
        };
        let (a, b) = (operand(a)?, operand(b)?);
        let (result, overflows) = checked_operation(op, &a, &b, int)?;
        self.write(&target, Value::int(result, int))?;
        Ok(Some(Value::int(overflows, Int::BOOL)))
    }
}

/// `a op b` wrapped into `int`, and whether that is not the exact result.
fn checked_operation(op: BinOp, a: &Expr, b: &Expr, int: Int) -> Result<(Expr, Expr)> {
    let is_negative = |value: &Expr| fold::with(BinOp::Lt, value, 0);
    let differ = |a: &Expr, b: &Expr| fold::binary(BinOp::Ne, a, b);
    let all_fit = |int: Int| {
        [a, b].iter().all(|it| it.as_const().map_or(it.ty().fits_in(&int.ir()), |it| int.holds(it)))
    };
    if a.ty().width().max(b.ty().width()) <= 32 {
        let wide =
            Int::LONG_LONG.with_sign(op != BinOp::Mul || !all_fit(Int::INT.with_sign(false))).ir();
        let exact = fold::binary(op, &fold::cast(a, &wide), &fold::cast(b, &wide));
        let result = fold::cast(&exact, &int.ir());
        let changes_sign = differ(&is_negative(&result), &is_negative(&exact));
        let overflows = differ(&fold::cast(&result, &wide), &exact).or(changes_sign);
        return Ok((result, overflows));
    }
    if !all_fit(int) {
        return unmodelled("an overflow check on 64-bit operands of mixed types");
    }
    let (a, b) = (fold::cast(a, &int.ir()), fold::cast(b, &int.ir()));
    let result = fold::binary(op, &a, &b);
    let overflows = match op {
        BinOp::Add => differ(&fold::binary(BinOp::Lt, &result, &a), &is_negative(&b)),
        BinOp::Sub => differ(&fold::binary(BinOp::Gt, &result, &a), &is_negative(&b)),
        _ => {
            let all_negative = is_negative(&a).and(is_negative(&b)).and(is_negative(&result));
            fold::truth(&a).and(differ(&fold::binary(BinOp::Div, &result, &a), &b)).or(all_negative)
        }
    };
    Ok((result, overflows))
}
