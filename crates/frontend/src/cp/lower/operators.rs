//! Operators. On constants they are folded, so that a loop's constant bound shows.

use seqc_ir::{BinOp, Diagnostic, Expr, Guard, Span, StmtKind, UnOp, conjunction};

use super::{Hint, Lowerer, Term, Value};
use crate::cp::types::Ty;
use crate::errors::{Fallible, quote};
use crate::folded;

impl<'a> Lowerer<'a> {
    pub fn negate(&mut self, operand: Term<'a>, hint: Hint) -> Fallible<Value> {
        let value = self.infer(operand, hint.filter(|hint| matches!(hint, Ty::Bits(_))))?;
        if !value.ty.is_numeric() {
            return Err(self.mismatch("a number", &value.ty, operand.span));
        }
        let negated = folded(Expr::unary(UnOp::Neg, value.parts[0].clone()));
        Ok(Value::scalar(value.ty.widened(), negated))
    }

    pub fn iff(&mut self, left: Term<'a>, right: Term<'a>) -> Fallible<Value> {
        let left = self.condition(left)?;
        let mark = self.hold([left]);
        let right = self.condition(right)?;
        Ok(Value::scalar(Ty::Bool, folded(self.release(mark)[0].equals(right))))
    }

    pub fn binary(&mut self, op: BinOp, sides: [Term<'a>; 2], hint: Hint) -> Fallible<Value> {
        let [left, right] = sides;
        if op.is_logical() {
            return Ok(Value::scalar(Ty::Bool, self.short_circuit(op, left, right)?));
        }
        let hint = hint.filter(|hint| !op.is_comparison() && matches!(hint, Ty::Bits(_)));
        let [a, mut b] = self.operands(left, right, hint)?;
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
        Ok(Value::scalar(ty, folded(a.parts[0].binary(op, second))))
    }

    /// The values of two operands, where one without a type of its own takes the other's.
    fn operands(&mut self, left: Term<'a>, right: Term<'a>, hint: Hint) -> Fallible<[Value; 2]> {
        if left.is_untyped && !right.is_untyped {
            let b = self.infer(right, hint)?;
            return Ok([self.infer(left, Some(&b.ty.widened()))?, b]);
        }
        let Value { ty, parts } = self.infer(left, hint)?;
        let mark = self.hold(parts);
        let b = self.infer(right, Some(&ty.widened()))?;
        Ok([Value { ty, parts: self.release(mark) }, b])
    }

    fn equality(&mut self, op: BinOp, a: Value, b: Value, span: Span) -> Fallible<Expr> {
        if a.ty.has_map() {
            self.require_statements("a comparison of maps", span)?;
        }
        if a.ty.has_map_of_ranges() {
            let error = Diagnostic::error("maps with a range type in them cannot be compared");
            let help = "compare their cells: `(forall k: int(0..3) :: a[k] = b[k])`";
            return Err(self.report(error.at(span).help(help)));
        }
        if let ([a], [b]) = (&a.parts[..], &b.parts[..]) {
            return Ok(folded(a.binary(op, b)));
        }
        // Both tuples are evaluated in full, although the first difference decides.
        let both = self.evaluate_once([a.parts, b.parts].concat());
        let (a, b) = both.split_at(both.len() / 2);
        let equal = conjunction(a.iter().zip(b).map(|(a, b)| folded(a.equals(b))));
        Ok(if op == BinOp::Eq { equal } else { !equal })
    }

    fn short_circuit(&mut self, op: BinOp, left: Term<'a>, right: Term<'a>) -> Fallible<Expr> {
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
