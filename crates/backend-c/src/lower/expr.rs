//! Lowers expressions whose type is a C value.
//!
//! Evaluation has one effect, the cut when an `int` outgrows its bits. So a part may move ahead of its
//! statement, but not out of a short-circuit, and may never be dropped.

use seqc_ir::{BinOp, Block, Builder, Expr, ExprKind, StmtKind, Type, UnOp};

use super::Lowering;
use super::maps::is_part_of_large_map;
use crate::layout::{is_table, is_value};

impl Lowering<'_> {
    /// The lowered `expr`, after appending the statements that must run before it.
    pub(super) fn expr(&mut self, b: &mut Builder, expr: &Expr) -> Expr {
        let lowered = self.rewrite(b, expr);
        // Most parts come out as they went in, and sharing them saves memory.
        if lowered == *expr { expr.clone() } else { lowered }
    }

    fn rewrite(&mut self, b: &mut Builder, expr: &Expr) -> Expr {
        use BinOp::*;
        match expr.kind() {
            ExprKind::Forall(..) => {
                self.refuse(b, "C cannot express a quantifier");
                true.into()
            }
            ExprKind::Binary(op @ (And | Or | Implies), lhs, rhs) => self.logical(b, *op, lhs, rhs),
            ExprKind::Ite(cond, then, otherwise) => self.choice(b, cond, then, otherwise),
            ExprKind::Binary(Eq, left, right) if !is_value(left.ty()) => {
                let (left, right) = (self.settle(b, left), self.settle(b, right));
                self.equal(b, &left, &right)
            }
            ExprKind::Select(..) if is_table_cell(expr) => self.table_cell(b, expr),
            ExprKind::Select(..) if is_part_of_large_map(expr) => {
                let part = self.settle_part(b, expr);
                self.read(b, &part)
            }
            _ if is_int_arithmetic(expr) => expr.map_operands(|operand| {
                let operand = self.expr(b, operand);
                if operand.any(&is_int_arithmetic) { b.save("t", operand).get() } else { operand }
            }),
            ExprKind::Binary(op @ (Div | Rem | Shl | Shr), it, by) => self.partial(b, *op, it, by),
            _ => expr.map_operands(|operand| self.expr(b, operand)),
        }
    }

    /// The statements that must run before `expr`, and the lowered `expr`.
    pub(super) fn expr_with_prefix(&mut self, b: &mut Builder, expr: &Expr) -> (Block, Expr) {
        let mut lowered = expr.clone();
        let prepare = b.block(|b| lowered = self.expr(b, expr));
        (prepare, lowered)
    }

    /// Evaluates `expr`, and gives a variable or constant that may be repeated or dropped.
    pub(super) fn atom(&mut self, b: &mut Builder, expr: &Expr) -> Expr {
        let lowered = self.expr(b, expr);
        let is_atom = match lowered.kind() {
            ExprKind::Const(value) => *expr.ty() != Type::Int || self.int.range.contains(value),
            kind => matches!(kind, ExprKind::Var(_)),
        };
        if is_atom { lowered } else { b.save("t", lowered).get() }
    }

    fn table_cell(&mut self, b: &mut Builder, expr: &Expr) -> Expr {
        let ExprKind::Select(map, key) = expr.kind() else { return expr.clone() };
        self.table_cell(b, map).at(self.expr(b, key))
    }

    fn logical(&mut self, b: &mut Builder, op: BinOp, left: &Expr, right: &Expr) -> Expr {
        let left = self.expr(b, left);
        let (op, left) = if op == BinOp::Implies { (BinOp::Or, !left) } else { (op, left) };
        let (prepare, right) = self.expr_with_prefix(b, right);
        if prepare.is_empty() {
            return left.binary(op, right);
        }
        let result = b.save("t", left);
        let undecided = if op == BinOp::And { result.get() } else { !result.get() };
        b.when(undecided, |b| {
            b.keep_all(prepare);
            b.assign(&result, right);
        });
        result.get()
    }

    fn choice(&mut self, b: &mut Builder, cond: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
        let cond = self.expr(b, cond);
        let sides = [then, otherwise].map(|side| self.expr_with_prefix(b, side));
        if sides.iter().all(|(prepare, _)| prepare.is_empty()) {
            return cond.ite(&sides[0].1, &sides[1].1);
        }
        let result = b.local("t", then.ty().clone());
        let [then, otherwise] = sides.map(|(mut block, value)| {
            block.extend(b.block(|b| b.assign(&result, value)));
            block
        });
        b.push(StmtKind::If(cond, then, otherwise));
        result.get()
    }

    /// A fixed-width division or shift. Where C leaves it undefined, it gives what [`BinOp::apply`] does.
    fn partial(&mut self, b: &mut Builder, op: BinOp, left: &Expr, right: &Expr) -> Expr {
        let Type::Bits { width, signed } = *left.ty() else {
            unreachable!("only `int` and fixed-width types divide or shift")
        };
        let number = |value: i128| Expr::constant(value, left.ty());
        let last_bit = i128::from(width) - 1;
        let is_shift = matches!(op, BinOp::Shl | BinOp::Shr);
        let is_defined =
            |by| if is_shift { (0..=last_bit).contains(&by) } else { by != 0 && by != -1 };
        if right.as_const().is_some_and(is_defined) {
            return self.expr(b, left).binary(op, right);
        }
        let (left, right) = (self.atom(b, left), self.atom(b, right));
        let by_minus_one =
            if op == BinOp::Div { Expr::unary(UnOp::Neg, left.clone()) } else { number(0) };
        let plain = left.binary(op, &right);
        match right.as_const() {
            Some(-1) => by_minus_one,
            Some(_) => number(0),
            None if is_shift => {
                let not_negative = if signed { number(0).at_most(&right) } else { true.into() };
                not_negative.and(right.at_most(number(last_bit))).ite(plain, number(0))
            }
            None => {
                let by_other =
                    if signed { right.equals(number(-1)).ite(by_minus_one, plain) } else { plain };
                right.equals(number(0)).ite(number(0), by_other)
            }
        }
    }
}

fn is_int_arithmetic(expr: &Expr) -> bool {
    *expr.ty() == Type::Int && matches!(expr.kind(), ExprKind::Unary(..) | ExprKind::Binary(..))
}

/// Whether `expr` reads a scalar straight from a table variable.
fn is_table_cell(expr: &Expr) -> bool {
    expr.ty().is_scalar() && expr.as_place().is_some_and(|at| is_table(at.var.ty()))
}
