//! Operators. On constants they are folded, so that a loop's constant bound shows.

use seqc_ir::{BinOp, Diagnostic, Expr, Guard, Span, StmtKind, Type, UnOp};

use super::{Lowerer, Value};
use crate::cp::ast;
use crate::cp::types::Ty;
use crate::errors::{Fallible, quote};

type Operand<'a> = &'a ast::Expr<'a>;

/// `left op right`, as a constant if both are.
pub fn fold(op: BinOp, left: &Expr, right: Expr) -> Expr {
    let ty = if op.is_comparison() { &Type::Bool } else { left.ty() };
    match left.as_const().zip(right.as_const()).and_then(|(a, b)| op.apply(left.ty(), a, b)) {
        Some(value) => Expr::constant(value, ty),
        None => left.binary(op, right),
    }
}

impl<'a> Lowerer<'a> {
    pub fn negate(&mut self, operand: Operand<'a>, hint: Option<&Ty>) -> Fallible<Value> {
        let value = self.infer(operand, hint.filter(|hint| matches!(hint, Ty::Bits(_))))?;
        if !value.ty.is_numeric() {
            return Err(self.mismatch("a number", &value.ty, operand.span));
        }
        let number = &value.parts[0];
        let negated = match number.as_const().and_then(|a| UnOp::Neg.apply(number.ty(), a)) {
            Some(constant) => Expr::constant(constant, number.ty()),
            None => Expr::unary(UnOp::Neg, number.clone()),
        };
        Ok(Value::scalar(value.ty.widened(), negated))
    }

    pub fn iff(&mut self, left: Operand<'a>, right: Operand<'a>) -> Fallible<Value> {
        let left = self.condition(left)?;
        let mark = self.hold([left]);
        let right = self.condition(right)?;
        Ok(Value::scalar(Ty::Bool, fold(BinOp::Eq, &self.release(mark)[0], right)))
    }

    pub fn binary(
        &mut self,
        op: BinOp,
        left: Operand<'a>,
        right: Operand<'a>,
        hint: Option<&Ty>,
    ) -> Fallible<Value> {
        if op.is_logical() {
            return Ok(Value::scalar(Ty::Bool, self.short_circuit(op, left, right)?));
        }
        let hint = hint.filter(|hint| !op.is_comparison() && matches!(hint, Ty::Bits(_)));
        let (a, mut b) = self.operands(left, right, hint)?;
        let is_equality = matches!(op, BinOp::Eq | BinOp::Ne);
        let non_number = [(&a, left), (&b, right)].into_iter().find(|(v, _)| !v.ty.is_numeric());
        if let Some((value, syntax)) = non_number.filter(|_| !is_equality) {
            return Err(self.mismatch("a number", &value.ty, syntax.span));
        }
        let (ty, span) = (a.ty.widened(), left.span.to(right.span));
        if ty != b.ty.widened() {
            let verb = if op.is_comparison() { "compare" } else { "combine" };
            let message = format!("cannot {verb} {} with {}", quote(&a.ty), quote(&b.ty));
            return Err(self.error(message, span));
        }
        if is_equality {
            return Ok(Value::scalar(Ty::Bool, self.equality(op, a, b, span)?));
        }
        let mut second = b.parts.swap_remove(0);
        if matches!(op, BinOp::Div | BinOp::Rem) && second.as_const().is_none_or(|n| n == 0) {
            second = self.guarded(second, Guard::NonZero, span);
        }
        let ty = if op.is_comparison() { Ty::Bool } else { ty };
        Ok(Value::scalar(ty, fold(op, &a.parts[0], second)))
    }

    /// The values of two operands, where one without a type of its own takes the other's.
    fn operands(
        &mut self,
        left: Operand<'a>,
        right: Operand<'a>,
        hint: Option<&Ty>,
    ) -> Fallible<(Value, Value)> {
        if left.is_untyped && !right.is_untyped {
            let b = self.infer(right, hint)?;
            return Ok((self.infer(left, Some(&b.ty.widened()))?, b));
        }
        let Value { ty, parts } = self.infer(left, hint)?;
        let mark = self.hold(parts);
        let b = self.infer(right, Some(&ty.widened()))?;
        Ok((Value { ty, parts: self.release(mark) }, b))
    }

    fn equality(&mut self, op: BinOp, a: Value, b: Value, span: Span) -> Fallible<Expr> {
        if a.ty.has_map() {
            self.require_statements("a comparison of maps", span)?;
        }
        if a.ty.has_map_of_ranges() {
            return Err(self.report(
                Diagnostic::error("maps with a range type in them cannot be compared")
                    .at(span)
                    .help("compare their cells: `(forall k: int(0..3) :: a[k] = b[k])`"),
            ));
        }
        if let ([a], [b]) = (&a.parts[..], &b.parts[..]) {
            return Ok(fold(op, a, b.clone()));
        }
        // Both tuples are evaluated in full, although the first difference decides.
        let both = self.evaluate_once([a.parts, b.parts].concat());
        let (a, b) = both.split_at(both.len() / 2);
        let each = a.iter().zip(b).map(|(a, b)| fold(BinOp::Eq, a, b.clone()));
        let equal = each.fold(Expr::from(true), |all, one| all.and(one));
        Ok(if op == BinOp::Eq { equal } else { !equal })
    }

    fn short_circuit(
        &mut self,
        op: BinOp,
        left: Operand<'a>,
        right: Operand<'a>,
    ) -> Fallible<Expr> {
        let left = self.condition(left);
        let (right, mut steps) = self.capture(|this| this.condition(right));
        let (left, right) = (left?, right?);
        if steps.is_empty() {
            return Ok(match op {
                BinOp::And => left.and(right),
                BinOp::Or => left.or(right),
                _ => left.implies(right),
            });
        }
        // The right operand's statements must run only if the left one does not decide.
        self.save_held();
        let result = self.save("holds", if op == BinOp::Implies { !left } else { left });
        let assign = StmtKind::Assign((&result).into(), right);
        steps.extend(self.capture(|this| this.emit(assign)).1);
        let undecided = if op == BinOp::And { result.get() } else { !result.get() };
        self.emit(StmtKind::If(undecided, steps, Vec::new()));
        Ok(result.get())
    }
}
