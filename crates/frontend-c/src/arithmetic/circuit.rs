//! Expressions that are written with Rust's operators, and may use their parts any number of times.

use std::cell::RefCell;
use std::{ops, ptr};

use rustc_hash::FxHashMap;
use seqc_ir::{BinOp, Expr, ExprKind, Type, UnOp, fold};

/// It holds the expressions, so that a [`Word`] can be copied.
#[derive(Default)]
pub struct Circuit(RefCell<Vec<Expr>>);

/// A fixed-width integer or a Boolean, which no run-time check is part of.
#[derive(Clone, Copy)]
pub struct Word<'c> {
    circuit: &'c Circuit,
    index: usize,
}

/// The right operand of a [`Word`], whose type it takes.
pub trait Operand {
    fn as_type(&self, ty: &Type) -> Expr;
}

impl Operand for Word<'_> {
    fn as_type(&self, ty: &Type) -> Expr {
        fold::cast(&self.expr(), ty)
    }
}

impl Operand for i128 {
    fn as_type(&self, ty: &Type) -> Expr {
        fold::number(*self, ty)
    }
}

impl Circuit {
    pub fn word(&self, expr: Expr) -> Word<'_> {
        let mut all = self.0.borrow_mut();
        all.push(expr);
        Word { circuit: self, index: all.len() - 1 }
    }

    /// The values of `outputs`. Each of them, and each part that is used twice, goes through `save` once.
    pub fn emit(outputs: &[Word], save: impl FnMut(Expr) -> Expr) -> Vec<Expr> {
        let outputs: Vec<Expr> = outputs.iter().map(|word| word.expr()).collect();
        let mut sharing = Sharing { uses: FxHashMap::default(), saved: FxHashMap::default(), save };
        outputs.iter().chain(&outputs).for_each(|output| sharing.count(output));
        outputs.iter().map(|output| sharing.rebuild(output)).collect()
    }
}

/// Parts count by identity, since comparing or hashing them would take exponential time.
struct Sharing<F> {
    uses: FxHashMap<*const ExprKind, usize>,
    saved: FxHashMap<*const ExprKind, Expr>,
    save: F,
}

impl<F: FnMut(Expr) -> Expr> Sharing<F> {
    fn count(&mut self, expr: &Expr) {
        let uses = self.uses.entry(expr.kind()).or_default();
        *uses += 1;
        if *uses == 1 {
            expr.operands().for_each(|operand| self.count(operand));
        }
    }

    fn rebuild(&mut self, expr: &Expr) -> Expr {
        let identity = ptr::from_ref(expr.kind());
        if let Some(saved) = self.saved.get(&identity) {
            return saved.clone();
        }
        let rebuilt = expr.map_operands(|operand| self.rebuild(operand));
        if self.uses[&identity] == 1 {
            return rebuilt;
        }
        let saved = (self.save)(rebuilt);
        self.saved.insert(identity, saved.clone());
        saved
    }
}

impl<'c> Word<'c> {
    fn expr(self) -> Expr {
        self.circuit.0.borrow()[self.index].clone()
    }

    pub fn as_const(self) -> Option<i128> {
        self.expr().as_const()
    }

    /// A constant of its type.
    pub fn constant(self, value: i128) -> Word<'c> {
        self.circuit.word(fold::number(value, self.expr().ty()))
    }

    /// A Boolean constant.
    pub fn flag(self, holds: bool) -> Word<'c> {
        self.circuit.word(holds.into())
    }

    pub fn cast(self, ty: &Type) -> Word<'c> {
        self.circuit.word(self.as_type(ty))
    }

    pub fn as_u64(self) -> Word<'c> {
        self.cast(&Type::unsigned(64))
    }

    pub fn as_i32(self) -> Word<'c> {
        self.cast(&Type::Bits { width: 32, signed: true })
    }

    /// Its lowest bits.
    pub fn low(self, bits: i128) -> Word<'c> {
        self & ((1 << bits) - 1)
    }

    pub fn bit(self, position: i128) -> Word<'c> {
        (self & (1 << position)).differs(0)
    }

    pub fn is(self, other: impl Operand) -> Word<'c> {
        self.apply(BinOp::Eq, other)
    }

    pub fn differs(self, other: impl Operand) -> Word<'c> {
        self.apply(BinOp::Ne, other)
    }

    pub fn below(self, other: impl Operand) -> Word<'c> {
        self.apply(BinOp::Lt, other)
    }

    pub fn at_least(self, other: impl Operand) -> Word<'c> {
        self.apply(BinOp::Ge, other)
    }

    /// `if self { a } else { b }`.
    pub fn select(self, a: Word<'c>, b: impl Operand) -> Word<'c> {
        let a = a.expr();
        let b = b.as_type(a.ty());
        let is_same = a.as_const().is_some() && a.as_const() == b.as_const();
        self.circuit.word(if is_same { a } else { fold::ite(&self.expr(), a, b) })
    }

    /// A shift by a constant beyond the width gives zero.
    pub fn apply(self, op: BinOp, other: impl Operand) -> Word<'c> {
        use BinOp::*;
        let a = self.expr();
        let (b, ty) = (other.as_type(a.ty()), a.ty());
        let (op, ones) = match (op, ty) {
            (BitAnd, Type::Bool) => (And, 1),
            (BitOr, Type::Bool) => (Or, 1),
            (BitXor, Type::Bool) => (Ne, 1),
            _ => (op, ty.wrap(-1)),
        };
        // The folder keeps whatever is read, and a pointer would not survive a needless operation.
        self.circuit.word(match (op, a.as_const(), b.as_const()) {
            (And | BitAnd | Mul | Shl | Shr, Some(0), _) => a,
            (And | BitAnd | Mul, _, Some(0)) | (Or, _, Some(1)) => b,
            (BitAnd, _, Some(mask)) if mask == ones => a,
            (BitAnd, Some(mask), _) if mask == ones => b,
            (Shl | Shr, _, Some(count)) if count >= ty.width().into() => Expr::zero(ty),
            _ => fold::binary(op, &a, &b),
        })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<'c, T: Operand> ops::$name<T> for Word<'c> {
            type Output = Word<'c>;

            fn $method(self, other: T) -> Word<'c> {
                self.apply(BinOp::$name, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor, Shl shl, Shr shr);

impl<'c> ops::Not for Word<'c> {
    type Output = Word<'c>;

    fn not(self) -> Word<'c> {
        let expr = self.expr();
        let is_flag = *expr.ty() == Type::Bool;
        self.circuit.word(if is_flag { !expr } else { fold::unary(UnOp::BitNot, expr) })
    }
}

impl<'c> ops::Neg for Word<'c> {
    type Output = Word<'c>;

    fn neg(self) -> Word<'c> {
        self.circuit.word(fold::unary(UnOp::Neg, self.expr()))
    }
}
