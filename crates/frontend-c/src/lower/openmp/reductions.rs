//! The clause `reduction`. Each thread starts from the identity, and at its end updates the original under a lock of its team.

use seqc_c_syntax::{Construct, Section, variable_of};
use seqc_ir::{BinOp, Expr, fold};

use crate::failure::{Result, invalid, unmodelled};
use crate::lower::{Location, Lowerer, Lvalue, Operand, Syntax, Value};
use crate::name_uses::as_name;
use crate::types::{CType, Int, Kind, Length};

#[derive(Clone, Copy)]
pub enum Operator {
    Arithmetic(BinOp),
    Logical(BinOp),
    /// It keeps the operand that compares so with the other.
    Extreme(BinOp),
}

pub struct Reduction {
    operator: Operator,
    pub copy: Lvalue,
    original: Lvalue,
}

pub fn operator(name: &str) -> Result<Operator> {
    Ok(match name {
        "+" | "-" => Operator::Arithmetic(BinOp::Add),
        "*" => Operator::Arithmetic(BinOp::Mul),
        "&" => Operator::Arithmetic(BinOp::BitAnd),
        "|" => Operator::Arithmetic(BinOp::BitOr),
        "^" => Operator::Arithmetic(BinOp::BitXor),
        "&&" => Operator::Logical(BinOp::And),
        "||" => Operator::Logical(BinOp::Or),
        "max" => Operator::Extreme(BinOp::Gt),
        "min" => Operator::Extreme(BinOp::Lt),
        _ => return unmodelled(format!("the reduction `{name}`")),
    })
}

impl<'a> Lowerer<'a> {
    pub(super) fn begin_reduction(
        &mut self,
        name: &str,
        item: Operand<'a>,
        syntax: Syntax,
    ) -> Result<Reduction> {
        let operator = operator(name)?;
        let (original, copy) = match (as_name(item), Section::of(item)) {
            (Some(name), _) => {
                let original = self.identifier(name, syntax)?;
                let copy = self.uninitialised(name, original.ty.clone(), syntax)?;
                (original, copy)
            }
            (_, Some(section)) if as_name(section.array).is_some() => {
                self.private_section(&section, syntax)?
            }
            _ => {
                return unmodelled(
                    "a reduction on an element, or on a section of several dimensions",
                );
            }
        };
        self.each_element([&copy, &original], |this, [copy, _]| {
            this.identity(operator, &copy.ty, syntax).and_then(|it| this.write(copy, it)).map(drop)
        })?;
        Ok(Reduction { operator, copy, original })
    }

    /// The section as an array, and a copy of that to which the variable now leads.
    fn private_section(
        &mut self,
        section: &Section<'a>,
        syntax: Syntax,
    ) -> Result<(Lvalue, Lvalue)> {
        let (name, size_t) =
            (variable_of(section.array).expect("it is a name"), self.target.size_t());
        let (whole, first) =
            (self.identifier(name, syntax)?, self.operand_as(section.first, size_t)?);
        let (start, first) = (self.read(&whole)?, self.snapshot("first", first));
        let Some(element) = start.ty.pointee().cloned() else {
            return invalid("only an array or a pointer has sections");
        };
        let length = match section.length {
            Some(length) => self.operand_as(length, size_t)?,
            None => {
                let all =
                    fold::binary(BinOp::Div, &self.size_of(&whole.ty)?, &self.size_of(&element)?);
                fold::binary(BinOp::Sub, &all, &first)
            }
        };
        let length = self.snapshot("length", length);
        let array_of = |length: Expr| {
            element.clone().array(
                length.as_const().map_or(Length::Variable(length), |it| Length::Fixed(it as u64)),
            )
        };
        let own = if whole.ty.is_pointer() {
            let end = self.snapshot("end", fold::binary(BinOp::Add, &first, &length));
            let block = self.automatic_object(name, &array_of(end), syntax)?;
            let own = Value::word(self.pointer(&block), &start.ty);
            self.uninitialised(name, whole.ty, syntax).and_then(|it| self.write(&it, own))?
        } else {
            self.uninitialised(name, whole.ty, syntax).and_then(|it| self.read(&it))?
        };
        let [original, copy] = [start, own].map(|start| {
            let pointer = self.advance(start, Value::int(first.clone(), size_t), None)?;
            let location = Location::Memory(self.address(&pointer)?);
            Ok(Lvalue::new(array_of(length.clone()), location, None, syntax))
        });
        Ok((original?, copy?))
    }

    pub(super) fn identity(
        &mut self,
        operator: Operator,
        ty: &CType,
        syntax: Syntax,
    ) -> Result<Value> {
        let number = |value: i128| Value::number(value, Int::INT);
        Ok(match (operator, &ty.kind) {
            (Operator::Arithmetic(BinOp::Mul) | Operator::Logical(BinOp::And), _) => number(1),
            (Operator::Arithmetic(BinOp::BitAnd), _) => number(-1),
            (Operator::Arithmetic(_) | Operator::Logical(_), _) => number(0),
            (Operator::Extreme(op), Kind::Int(int)) => {
                let range = int.ir().range().expect("an integer has one");
                Value::number(*if op == BinOp::Gt { range.start() } else { range.end() }, *int)
            }
            (Operator::Extreme(op), _) => {
                let sign = self.convert(number(if op == BinOp::Gt { -1 } else { 1 }), ty)?;
                self.operate(BinOp::Div, sign, number(0), syntax)?
            }
        })
    }

    pub(super) fn end_reductions(&mut self, it: &Construct<'a>, all: &[Reduction]) -> Result<()> {
        // No lock of one team would keep out the others of its league.
        let spans_teams = it.has("teams") && it.has("parallel");
        let is_locked = Expr::from(!all.is_empty() && !spans_teams);
        self.when(is_locked.clone(), |this| this.tell("__seqc_omp_begin_combining", []))?;
        for it in all {
            self.each_element([&it.copy, &it.original], |this, [copy, original]| {
                let own = this.read(copy)?;
                let combine =
                    |this: &mut Self, old| this.combine(it.operator, old, own, copy.syntax);
                if spans_teams {
                    return this.update_atomically(original, combine).map(drop);
                }
                let new = this.read(original).and_then(|old| combine(this, old))?;
                this.write(original, new).map(drop)
            })?;
        }
        self.when(is_locked, |this| this.tell("__seqc_omp_end_combining", []))
    }

    fn combine(
        &mut self,
        operator: Operator,
        old: Value,
        own: Value,
        syntax: Syntax,
    ) -> Result<Value> {
        match operator {
            Operator::Arithmetic(op) => self.operate(op, old, own, syntax),
            Operator::Logical(op) => {
                Ok(Value::flag(fold::binary(op, &self.truth(&old)?, &self.truth(&own)?)))
            }
            Operator::Extreme(op) => {
                let wins = self
                    .operate(op, own.clone(), old.clone(), syntax)
                    .and_then(|it| self.truth(&it))?;
                let pairs = self.leaves(&own)?.into_iter().zip(self.leaves(&old)?);
                Ok(Value::from_leaves(
                    pairs.map(|(own, old)| fold::ite(&wins, own, old)).collect(),
                    &old.ty,
                ))
            }
        }
    }
}
