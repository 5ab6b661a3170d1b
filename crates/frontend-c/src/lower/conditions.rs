//! `&&`, `||` and `?:`. They stay expressions unless an operand needs statements.

use lang_c::ast::ConditionalExpression;
use seqc_c_syntax::OMITTED_OPERAND;
use seqc_ir::{BinOp, Expr, fold};

use super::conversions::is_flag;
use super::emit::Branch;
use super::{Lowerer, Operand, Repr, Value};
use crate::failure::Result;
use crate::name_uses::as_name;
use crate::types::{CType, Kind};

impl<'a> Lowerer<'a> {
    pub fn condition(&mut self, expression: Operand<'a>) -> Result<Expr> {
        let value = self.value(expression)?;
        self.truth(&value).map_err(|failure| failure.at(self.span(expression.span)))
    }

    pub fn logical(&mut self, op: BinOp, left: Operand<'a>, right: Operand<'a>) -> Result<Expr> {
        let is_and = op == BinOp::And;
        let left = self.condition(left)?;
        match left.as_bool() {
            Some(value) if value == is_and => return self.condition(right),
            Some(_) => {
                self.mark_if(self.frame.uses.expression_fails(right));
                return Ok(left);
            }
            None => {}
        }
        let (code, right) = self.nested(|this| this.condition(right));
        let right = right?;
        if code.block.is_empty() {
            return Ok(if is_and { left.and(right) } else { left.or(right) });
        }
        let result = self.b().save(if is_and { "both" } else { "either" }, left);
        let goes_on = if is_and { result.get() } else { !result.get() };
        self.when(goes_on, |this| {
            this.body.splice(code);
            this.b().assign(&result, right);
        });
        Ok(result.get())
    }

    pub fn conditional(&mut self, it: &'a ConditionalExpression) -> Result<Value> {
        let is_omitted = as_name(&it.then_expression) == Some(OMITTED_OPERAND);
        let mut tested = self.value(&it.condition)?;
        if is_omitted {
            tested = self.checked(tested);
        }
        let cond = self.truth(&tested)?;
        let known = cond.as_bool();
        let (then, a) = self.arm(known != Some(false), |this| {
            if is_omitted { Ok(tested) } else { this.value(&it.then_expression) }
        })?;
        let (otherwise, b) =
            self.arm(known != Some(true), |this| this.value(&it.else_expression))?;
        let ty = self.joint_type(&a, &b)?;
        if let Some(known) = known {
            let skipped = if known { &it.else_expression } else { &it.then_expression };
            self.mark_if(self.frame.uses.expression_fails(skipped));
            let (code, value) = if known { (then, a) } else { (otherwise, b) };
            self.body.splice(code);
            return self.convert(value, &ty);
        }
        let (then, a) = self.extended(then, |this| this.convert(a, &ty));
        let (otherwise, b) = self.extended(otherwise, |this| this.convert(b, &ty));
        let (a, b) = (a?, b?);
        if ty.is_word() && then.block.is_empty() && otherwise.block.is_empty() {
            return Ok(match (&a.repr, &b.repr) {
                (Repr::Int(x), Repr::Int(y)) if is_flag(&a) && is_flag(&b) => {
                    Value::new(ty, Repr::Int(fold::ite(&cond, x.clone(), y.clone())))
                }
                _ => Value::word(fold::ite(&cond, self.word(&a)?, self.word(&b)?), &ty),
            });
        }
        let results = self.temporaries("chosen", &ty)?;
        let (then, a) = self.extended(then, |this| this.assign_leaves(&results, &a));
        let (otherwise, b) = self.extended(otherwise, |this| this.assign_leaves(&results, &b));
        self.branch(cond, then, otherwise);
        a.and(b).map(|()| Value::from_vars(&results, &ty))
    }

    /// One side of `?:`. If it cannot be chosen, only its type counts.
    fn arm(
        &mut self,
        may_run: bool,
        evaluate: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<(Branch, Value)> {
        let (code, value) =
            self.nested(|this| if may_run { evaluate(this) } else { this.unevaluated(evaluate) });
        Ok((code, value?))
    }

    fn joint_type(&self, a: &Value, b: &Value) -> Result<CType> {
        let is_null = |value: &Value| {
            value.as_const() == Some(0) && value.ty.pointee().is_none_or(CType::is_void)
        };
        Ok(match (&a.ty.kind, &b.ty.kind) {
            (Kind::Void, _) | (_, Kind::Void) => CType::void(),
            (Kind::Pointer(x), Kind::Pointer(y)) if !is_null(a) && !is_null(b) => {
                let pointee = if x.is_compatible(y) { (**x).clone() } else { CType::void() };
                pointee.qualified(x.qualifiers).qualified(y.qualifiers).pointer()
            }
            (Kind::Pointer(_), Kind::Pointer(_)) if is_null(a) => b.ty.clone(),
            (Kind::Pointer(_) | Kind::Record(_), _) => a.ty.clone(),
            (_, Kind::Pointer(_)) => b.ty.clone(),
            _ => self.common_type(&a.ty, &b.ty)?,
        })
    }
}
