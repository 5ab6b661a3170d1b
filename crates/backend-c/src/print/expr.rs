//! Prints lowered expressions.
//!
//! Each has the C type of its [`Scalar::word`], or one that integer promotion would give it, and a value in
//! the range of its IR type. So operands can be compared as they are.

use pretty::{Arena, DocAllocator};
use seqc_ir::{BinOp, Expr, ExprKind, Place, Type, UnOp};
use seqc_verifier::spelling::symbol;

use super::code::{self, Code};
use super::prelude::Prelude;
use crate::layout::{Scalar, Word, is_table};
use crate::names::Names;

/// Builds the document of one line.
pub struct Printer<'a, 'p> {
    pub arena: &'a Arena<'a>,
    pub names: &'a Names,
    pub prelude: &'a mut Prelude<'p>,
}

impl<'a> Printer<'a, '_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Code<'a> {
        let ty = expr.ty();
        match expr.kind() {
            ExprKind::Const(value) => self.constant(*value, ty),
            ExprKind::Var(var) => Code::atom(self.arena.text(self.names.var(var))),
            ExprKind::Unary(UnOp::Not, operand) => self.expr(operand).not(),
            ExprKind::Unary(UnOp::Neg, value) => self.binary(BinOp::Sub, &Expr::zero(ty), value),
            ExprKind::Unary(UnOp::BitNot, operand) => self.complement(operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Ite(cond, a, b) => self.expr(cond).choice(self.expr(a), self.expr(b)),
            ExprKind::Cast(operand) => self.convert(operand, ty),
            ExprKind::Select(map, key) => match expr.as_place() {
                Some(place) if is_table(place.var.ty()) => self.read_table(&place),
                _ => self.expr(map).subscript(".at[", self.position(key)),
            },
            ExprKind::Store(map, key, value) => {
                let args = [self.expr(map), self.position(key), self.expr(value)];
                let store = self.prelude.store(ty);
                self.call(&store, args)
            }
            ExprKind::Fill(value) => {
                let fill = self.prelude.fill(ty);
                self.apply(&fill, [value])
            }
            _ => unreachable!("not in lowered sequential IR"),
        }
    }

    pub fn call(&self, name: &str, args: impl IntoIterator<Item = Code<'a>>) -> Code<'a> {
        code::call(self.arena.text(name.to_owned()), args.into_iter().map(|arg| arg.doc))
    }

    pub fn apply<'e>(&mut self, name: &str, args: impl IntoIterator<Item = &'e Expr>) -> Code<'a> {
        let args: Vec<_> = args.into_iter().map(|arg| self.expr(arg)).collect();
        self.call(name, args)
    }

    /// A small number, as an `int`.
    fn number(&self, value: impl Into<i128>) -> Code<'a> {
        Code::literal(self.arena, Word::I32, value.into())
    }

    fn constant(&mut self, value: i128, ty: &Type) -> Code<'a> {
        let scalar = self.prelude.scalar(ty);
        if scalar.range.contains(&value) {
            Code::literal(self.arena, scalar.word, value)
        } else {
            Code::atom(self.arena.text(self.prelude.int_too_large()))
        }
    }

    fn binary(&mut self, op: BinOp, left: &Expr, right: &Expr) -> Code<'a> {
        use BinOp::*;
        let helper = match (left.ty(), op) {
            (ty, _) if is_table(ty) => self.prelude.equal_tables(ty),
            (ty @ Type::Map(..), _) => self.prelude.equal_arrays(ty),
            (Type::Int, Add | Sub | Mul | Div | Rem) => self.prelude.int_operator(op),
            (Type::Bits { .. }, Add | Sub | Mul | Shl) => return self.wrapping(op, left, right),
            _ => return self.expr(left).infix(symbol(op), self.expr(right)),
        };
        self.apply(&helper, [left, right])
    }

    /// An operator that may overflow, in a C type where that is defined.
    fn wrapping(&mut self, op: BinOp, left: &Expr, right: &Expr) -> Code<'a> {
        let scalar = self.prelude.scalar(left.ty());
        let word = scalar.word.wrapping();
        let fits_int = scalar.word.bits < 32 && matches!(op, BinOp::Add | BinOp::Sub);
        let left = self.expr(left);
        let left = if fits_int || scalar.word == word { left } else { left.cast(word) };
        let result = left.infix(symbol(op), self.expr(right));
        self.wrap(result, !fits_int, &scalar)
    }

    fn complement(&mut self, operand: &Expr) -> Code<'a> {
        let scalar = self.prelude.scalar(operand.ty());
        let result = self.expr(operand).prefixed("~".to_owned());
        if scalar.word.signed { result } else { self.wrap(result, scalar.word.bits >= 32, &scalar) }
    }

    fn convert(&mut self, operand: &Expr, to: &Type) -> Code<'a> {
        let (from, to) = (self.prelude.scalar(operand.ty()), self.prelude.scalar(to));
        let value = self.expr(operand);
        if to.range.contains(from.range.start()) && to.range.contains(from.range.end()) {
            value.cast(to.word)
        } else {
            self.wrap(value, from.word == to.word.wrapping(), &to)
        }
    }

    /// Reduces `value` to the range of `to`. `is_wrapping` says that its type is [`Word::wrapping`] already.
    fn wrap(&self, value: Code<'a>, is_wrapping: bool, to: &Scalar) -> Code<'a> {
        let word = to.word.wrapping();
        if to.fills_word() {
            return if is_wrapping && to.word == word { value } else { value.cast(to.word) };
        }
        let value = if is_wrapping { value } else { value.cast(word) };
        if to.word.signed {
            let unused = word.bits - to.width;
            let raised = value.infix("<<", self.number(unused));
            raised.cast(Word { signed: true, ..word }).infix(">>", self.number(unused))
        } else {
            value.infix("&", Code::literal(self.arena, to.word, to.mask()))
        }
    }

    /// Where a key is in a C array.
    fn position(&mut self, key: &Expr) -> Code<'a> {
        match (*self.prelude.scalar(key.ty()).range.start(), key.as_const()) {
            (0, _) => self.expr(key),
            (least, Some(key)) => self.number(key - least),
            (least, None) => self.expr(key).infix("+", self.number(-least)),
        }
    }

    /// The left side of an assignment to a C value.
    pub(super) fn target(&mut self, place: &Place) -> Code<'a> {
        if !is_table(place.var.ty()) {
            return self.expr(&place.get());
        }
        let index = match self.prelude.table_index(place.var.ty()) {
            Some(combine) => self.apply(&combine, &place.keys),
            None => {
                // CBMC's bounds check rejects a negative index.
                let word = self.prelude.scalar(place.keys[0].ty()).word;
                let key = self.expr(&place.keys[0]);
                if word.signed { key.cast(Word { signed: false, ..word }) } else { key }
            }
        };
        self.expr(&place.var.get()).subscript("[", index)
    }

    /// A havocked table holds any bits at all, so its cells are confined to their type as they are read.
    fn read_table(&mut self, place: &Place) -> Code<'a> {
        let cell = self.target(place);
        match place.var.ty().cell() {
            Type::Bool => cell.infix("!=", self.number(0)),
            ty if let Some(confine) = self.prelude.range_assumer(ty) => self.call(&confine, [cell]),
            _ => cell,
        }
    }
}
