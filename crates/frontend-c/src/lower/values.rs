//! The values of expressions, and the IR integers that they are made of.

use std::rc::Rc;

use seqc_c_memory::Address;
use seqc_ir::{BinOp, Expr, Type, Var, fold};

use super::{Lowerer, Name, SymbolId};
use crate::failure::{Result, invalid, unmodelled};
use crate::literals::Text;
use crate::types::{CType, Int, Kind};

#[derive(Clone, Debug)]
pub struct Value {
    /// Never an array or a function.
    pub ty: CType,
    pub repr: Repr,
    /// What the source calls it, if it is a pointer.
    pub name: Option<Name>,
}

/// What is known of a value. Its expressions read no state that another thread can change.
#[derive(Clone, Debug)]
pub enum Repr {
    /// An integer: of the IR type of its C type, or a Boolean that stands for 0 or 1.
    Int(Expr),
    Pointer(Address),
    /// A pointer to a function, which has no address until one is needed.
    Function(SymbolId),
    /// A pointer to a string literal, which has no storage until some is needed.
    Text(Rc<Text>),
    /// A pointer to the arguments for a `...`, which have no storage until some is needed.
    Arguments(Rc<[Value]>),
    /// The leaves of a value that is neither an integer nor a pointer.
    Leaves(Vec<Expr>),
    /// Nothing is known of such a value, or there is no value.
    Unknown,
}

impl Value {
    pub fn new(ty: impl Into<CType>, repr: Repr) -> Value {
        Value { ty: ty.into(), repr, name: None }
    }

    pub fn void() -> Value {
        Value::new(Kind::Void, Repr::Unknown)
    }

    pub fn int(value: Expr, int: Int) -> Value {
        Value::new(int, Repr::Int(value))
    }

    pub fn number(value: impl Into<i128>, int: Int) -> Value {
        Value::int(fold::number(value, &int.ir()), int)
    }

    /// The `int` that is 1 if `cond` holds and 0 otherwise.
    pub fn flag(cond: Expr) -> Value {
        Value::int(cond, Int::INT)
    }

    /// The integer or pointer whose bits are `word`.
    pub fn word(word: Expr, ty: &CType) -> Value {
        let repr = match ty.kind {
            Kind::Pointer(_) => Repr::Pointer(word.into()),
            _ if ty.is_bool() => Repr::Int(fold::truth(&word)),
            _ => Repr::Int(word),
        };
        Value::new(ty.decayed(), repr)
    }

    pub fn from_leaves(leaves: Vec<Expr>, ty: &CType) -> Value {
        match &leaves[..] {
            [word] if ty.is_word() => Value::word(word.clone(), ty),
            _ => Value::new(ty.decayed(), Repr::Leaves(leaves)),
        }
    }

    pub fn from_vars(vars: &[Var], ty: &CType) -> Value {
        Value::from_leaves(vars.iter().map(Var::get).collect(), ty)
    }

    /// The value of a constant integer or pointer.
    pub fn as_const(&self) -> Option<i128> {
        match &self.repr {
            Repr::Int(value) => value.as_const(),
            Repr::Pointer(Address { base, offset, indexes, .. }) if indexes.is_empty() => {
                Some(base.ty().wrap(base.as_const()? + i128::from(*offset)))
            }
            _ => None,
        }
    }
}

impl Lowerer<'_> {
    /// The IR type of an integer or pointer.
    pub fn word_type(&self, ty: &CType) -> Type {
        ty.as_int().unwrap_or(self.target.size_t()).ir()
    }

    /// The bits of an integer or pointer.
    pub fn word(&mut self, value: &Value) -> Result<Expr> {
        match (&value.repr, &value.ty.kind) {
            (Repr::Int(int), _) => Ok(fold::cast(int, &self.word_type(&value.ty))),
            (_, Kind::Pointer(_)) => self.address(value).map(|address| self.pointer(&address)),
            (_, Kind::Int128 { .. }) => unmodelled("this use of a 128-bit integer"),
            (_, Kind::Opaque(_, what)) => unmodelled(*what),
            _ => invalid("this must be a number or a pointer"),
        }
    }

    /// What a pointer points to.
    pub fn address(&mut self, pointer: &Value) -> Result<Address> {
        match (&pointer.repr, &pointer.ty.kind) {
            (Repr::Pointer(address), _) => Ok(address.clone()),
            (Repr::Function(symbol), _) => self.function_address(*symbol),
            (Repr::Text(text), _) => Ok(self.text_address(text)),
            (Repr::Arguments(args), _) => self.store_arguments(args),
            (_, Kind::Opaque(_, what)) => unmodelled(*what),
            _ => invalid("this must be a pointer"),
        }
    }

    pub fn pointer(&mut self, address: &Address) -> Expr {
        if address.base.as_const().is_some() && address.indexes.is_empty() {
            fold::with(BinOp::Add, &address.base, address.offset)
        } else if self.is_unevaluated() {
            self.dummy_address().base
        } else {
            self.memory.pointer(address)
        }
    }

    pub fn leaves(&mut self, value: &Value) -> Result<Vec<Expr>> {
        Ok(match &value.repr {
            Repr::Leaves(leaves) => leaves.clone(),
            Repr::Unknown => {
                let vars = self.temporaries("unknown", &value.ty)?;
                vars.iter().for_each(|var| self.b().havoc(var));
                vars.iter().map(Var::get).collect()
            }
            _ => vec![self.word(value)?],
        })
    }

    /// A new local for each leaf of `ty`, not yet declared.
    pub fn vars_for(&self, name: &str, ty: &CType) -> Result<Vec<Var>> {
        Ok(self.target.leaves(ty)?.into_iter().map(|leaf| Var::local(name, leaf.ty)).collect())
    }

    pub fn temporaries(&mut self, name: &str, ty: &CType) -> Result<Vec<Var>> {
        Ok(self.vars_for(name, ty)?.into_iter().map(|var| self.b().declare(var)).collect())
    }

    pub fn assign_leaves(&mut self, vars: &[Var], value: &Value) -> Result<()> {
        let leaves = self.leaves(value)?;
        vars.iter().zip(leaves).for_each(|(var, leaf)| self.b().assign(var, leaf));
        Ok(())
    }

    pub fn arbitrary(&mut self, ty: &CType) -> Value {
        match ty.kind {
            Kind::Int(int) if ty.is_bool() => {
                Value::int(self.b().choose("choice", Type::Bool).get(), int)
            }
            Kind::Int(_) | Kind::Pointer(_) => {
                Value::word(self.body.b.choose("choice", self.word_type(ty)).get(), ty)
            }
            // It may be used twice, and is then the same.
            Kind::Float(_) | Kind::Int128 { .. } => {
                let leaves = self.target.leaves(ty).into_iter().flatten();
                let words = leaves.map(|leaf| self.body.b.choose("unknown", leaf.ty).get());
                Value::from_leaves(words.collect(), ty)
            }
            _ => Value::new(ty.decayed(), Repr::Unknown),
        }
    }

    /// A value of `ty` for where any will do, since none is ever used.
    pub fn placeholder(&self, ty: &CType) -> Value {
        if ty.is_word() {
            Value::word(Expr::zero(&self.word_type(ty)), ty)
        } else {
            Value::new(ty.decayed(), Repr::Unknown)
        }
    }

    /// Makes the run-time checks of `value` now, so that it may be used any number of times, or not at all.
    pub fn checked(&mut self, mut value: Value) -> Value {
        if let Repr::Int(expr) | Repr::Pointer(Address { base: expr, .. }) = &mut value.repr {
            *expr = self.force_checks(expr.clone());
        }
        value
    }
}
