//! Evaluates expressions, from left to right.

use lang_c::ast::{
    BlockItem, CastExpression, Constant, Expression, GenericAssociation, GenericSelection,
    OffsetMember, OffsetOfExpression, Statement, UnaryOperator,
};
use lang_c::span::Node;
use seqc_c_syntax::{Named, as_label_address};
use seqc_ir::Expr;

use super::lvalues::displaced;
use super::{Lowerer, Mode, Operand, Repr, Value};
use crate::failure::{Result, invalid};
use crate::literals;
use crate::name_uses::as_name;
use crate::types::{CType, Kind};

impl<'a> Lowerer<'a> {
    pub fn value(&mut self, expression: Operand<'a>) -> Result<Value> {
        if let Some(constant) = as_name(expression).and_then(|name| self.constant_variable(name)) {
            return Ok(constant);
        }
        let lvalue = self.lvalue(expression)?;
        self.read(&lvalue).map_err(|failure| failure.at(self.span(expression.span)))
    }

    /// Evaluates an expression whose value is not needed.
    pub fn effect(&mut self, expression: Operand<'a>) -> Result<()> {
        use UnaryOperator::{PostDecrement, PostIncrement};
        match &expression.node {
            Expression::Comma(list) => list.iter().try_for_each(|item| self.effect(item)),
            Expression::UnaryOperator(it)
                if matches!(it.node.operator.node, PostIncrement | PostDecrement) =>
            {
                self.step(&it.node, false).map(drop)
            }
            Expression::Cast(it) if self.is_void_call(&it.node)? => {
                self.effect(&it.node.expression)
            }
            Expression::Call(call) if as_label_address(&expression.node).is_none() => {
                let value = self.call(&call.node, expression.span, false);
                value.map(|it| _ = self.checked(it)).map_err(|it| it.at(self.span(expression.span)))
            }
            _ => self.value(expression).map(|value| _ = self.checked(value)),
        }
    }

    fn is_void_call(&mut self, cast: &'a CastExpression) -> Result<bool> {
        Ok(matches!(cast.expression.node, Expression::Call(_))
            && self.unevaluated(|this| this.type_name(&cast.type_name))?.is_void())
    }

    /// The value of an expression that designates nothing.
    pub fn compute(&mut self, expression: Operand<'a>) -> Result<Value> {
        match &expression.node {
            Expression::Constant(constant) => self.literal(constant),
            Expression::Call(call) => match as_label_address(&expression.node) {
                Some(label) => self.label_address(label),
                None => self.call(&call.node, expression.span, true),
            },
            Expression::UnaryOperator(it) => self.unary(&it.node),
            Expression::BinaryOperator(it) => self.binary(&it.node, expression.span),
            Expression::Conditional(it) => self.conditional(&it.node),
            Expression::Cast(cast) => {
                let ty = self.type_name(&cast.node.type_name)?;
                let value = self.value(&cast.node.expression)?;
                self.convert(value, &ty)
            }
            Expression::Comma(list) => {
                let Some((last, before)) = list.split_last() else { return Ok(Value::void()) };
                before.iter().try_for_each(|item| self.effect(item))?;
                self.value(last)
            }
            Expression::SizeOfTy(_) | Expression::SizeOfVal(_) => {
                let ty = self.sizeof_operand(expression, CType::has_variable_size)?;
                Ok(Value::int(self.size_of(&ty)?, self.target.size_t()))
            }
            Expression::AlignOf(it) => {
                let ty = self.unevaluated(|this| this.type_name(&it.node.0))?;
                Ok(Value::number(self.target.align(&ty)?, self.target.size_t()))
            }
            Expression::OffsetOf(it) => self.offset_of(&it.node),
            Expression::VaArg(it) => self.va_arg(&it.node, expression.span),
            Expression::Statement(statement) => self.statement_expression(statement),
            Expression::Identifier(_)
            | Expression::StringLiteral(_)
            | Expression::GenericSelection(_)
            | Expression::Member(_)
            | Expression::CompoundLiteral(_) => self.value(expression),
        }
    }

    fn literal(&self, constant: &Node<Constant>) -> Result<Value> {
        let (value, int) = match &constant.node {
            Constant::Integer(integer) => literals::integer(integer, &self.target)?,
            Constant::Character(character) => {
                literals::character(character, self.text(constant.span), &self.target)?
            }
            Constant::Float(it) => return self.float_literal(it),
        };
        Ok(Value::number(value, int))
    }

    /// The type that a `sizeof` is about. The parser also wraps one around the operand of `typeof`.
    /// The operand is evaluated if its type `is_evaluated`.
    pub fn sizeof_operand(
        &mut self,
        sizeof: Operand<'a>,
        is_evaluated: fn(&CType) -> bool,
    ) -> Result<CType> {
        match &sizeof.node {
            Expression::SizeOfTy(it) => self.type_name(&it.node.0),
            Expression::SizeOfVal(it) => self.operand_type(&it.node.0, is_evaluated),
            _ => self.type_of(sizeof),
        }
    }

    fn operand_type(
        &mut self,
        operand: Operand<'a>,
        is_evaluated: fn(&CType) -> bool,
    ) -> Result<CType> {
        let ty = self.type_of(operand)?;
        if is_evaluated(&ty) && self.mode != Mode::Static {
            Ok(self.lvalue(operand)?.ty)
        } else {
            Ok(ty)
        }
    }

    fn offset_of(&mut self, it: &'a OffsetOfExpression) -> Result<Value> {
        let record = self.type_name(&it.type_name)?;
        let first = self.target.member(&record, it.designator.node.base.name())?;
        let null = Expr::zero(&self.memory.pointer_type()).into();
        let (mut ty, mut address) = (first.ty, displaced(&null, first.offset));
        for step in &it.designator.node.members {
            match (&step.node, ty.kind.clone()) {
                (OffsetMember::Member(name), _) => {
                    let member = self.target.member(&ty, name.name())?;
                    (ty, address) = (member.ty, displaced(&address, member.offset));
                }
                (OffsetMember::Index(index), Kind::Array(element, _)) => {
                    let index = self.value(index)?;
                    let first = Value::new(ty.decayed(), Repr::Pointer(address));
                    let pointer = self.advance(first, index, None)?;
                    (ty, address) = ((*element).clone(), self.address(&pointer)?);
                }
                _ => return invalid("this is no part of the struct or union"),
            }
        }
        Ok(Value::int(self.pointer(&address), self.target.size_t()))
    }

    pub fn select_generic(&mut self, it: &'a GenericSelection) -> Result<Operand<'a>> {
        let ty = self.type_of(&it.expression)?.decayed();
        let mut default = None;
        for association in &it.associations {
            match &association.node {
                GenericAssociation::Default(expression) => default = Some(&**expression),
                GenericAssociation::Type(case) => {
                    let listed = self.type_name(&case.node.type_name)?;
                    if listed.qualifiers == ty.qualifiers && listed.is_compatible(&ty) {
                        return Ok(&case.node.expression);
                    }
                }
            }
        }
        default.map_or_else(|| invalid("`_Generic` has no case for this type"), Ok)
    }

    /// `({ ...; last; })`.
    fn statement_expression(&mut self, statement: &'a Node<Statement>) -> Result<Value> {
        let Statement::Compound(items) = &statement.node else { return Ok(Value::void()) };
        if self.mode == Mode::Static {
            return invalid("this initialiser is not constant");
        }
        self.in_block(statement.span, |this| {
            let Some((last, before)) = items.split_last() else { return Ok(Value::void()) };
            before.iter().for_each(|item| this.block_item(item));
            let BlockItem::Statement(last) = &last.node else {
                this.block_item(last);
                return Ok(Value::void());
            };
            let last = this.place_labels(last);
            if let Statement::Expression(Some(result)) = &last.node {
                return this.at(this.span(last.span), |this| {
                    this.value(result).and_then(|value| this.outliving_block(value))
                });
            }
            this.statement(last);
            Ok(Value::void())
        })
    }
}
