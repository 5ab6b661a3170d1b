//! Converts values from one type to another.

use seqc_ir::{Expr, Type, fold};

use super::{Lowerer, Operand, Repr, Value};
use crate::failure::{Result, invalid, unmodelled};
use crate::types::{CType, Int, Kind};

impl<'a> Lowerer<'a> {
    /// As a cast does. Like gcc without `-Werror`, it takes integers for pointers and the reverse.
    pub fn convert(&mut self, value: Value, to: &CType) -> Result<Value> {
        let to = to.decayed();
        match (&value.ty.kind, &to.kind) {
            (_, Kind::Void) => {
                self.checked(value);
                Ok(Value::void())
            }
            (Kind::Void, _) => invalid("this has no value"),
            (Kind::Pointer(_), Kind::Pointer(_)) => Ok(Value { ty: to, ..value }),
            (Kind::Record(_), Kind::Record(_)) => self.convert_record(value, to),
            (_, Kind::Record(id)) if self.target.layout(*id)?.is_union => {
                self.convert_to_union(value, to)
            }
            (Kind::Record(_), _) | (_, Kind::Record(_)) => {
                invalid("a struct or union cannot be converted to or from another type")
            }
            (Kind::Int128 { .. } | Kind::Float(_) | Kind::Opaque(..), _)
                if value.ty.is_compatible(&to) =>
            {
                Ok(value)
            }
            (Kind::Opaque(_, what), _) | (_, Kind::Opaque(_, what)) => Ok(self.cut_as(what, &to)),
            (_, Kind::Float(_)) => self.convert_to_float(&value, &to),
            _ if to.is_bool() => Ok(Value::int(self.truth(&value)?, Int::BOOL)),
            (Kind::Float(_), _) => self.float_to_integer(&value, &to),
            (Kind::Int128 { .. }, _) | (_, Kind::Int128 { .. }) => self.convert_wide(&value, &to),
            (Kind::Int(_), Kind::Int(int)) if is_flag(&value) => Ok(Value::new(*int, value.repr)),
            _ => {
                let mut word = self.word(&value)?;
                if value.ty.is_pointer() {
                    // gcc extends the sign of a pointer.
                    word = fold::cast(&word, &self.target.ptrdiff_t().ir());
                }
                Ok(Value::word(fold::cast(&word, &self.word_type(&to)), &to))
            }
        }
    }

    /// Cuts the executions that need this value of type `ty`.
    pub fn cut_as(&mut self, what: &str, ty: &CType) -> Value {
        self.cut(what);
        self.placeholder(ty)
    }

    /// Each unit has its own types, so those with the same leaves count as one.
    fn convert_record(&mut self, value: Value, to: CType) -> Result<Value> {
        if value.ty.is_compatible(&to)
            || self.target.leaves(&value.ty)? == self.target.leaves(&to)?
        {
            Ok(Value { ty: to, ..value })
        } else {
            invalid("these structs or unions have different types")
        }
    }

    /// A cast to a union, or an argument for a transparent one.
    fn convert_to_union(&mut self, value: Value, to: CType) -> Result<Value> {
        match (&self.leaves(&value)?[..], &self.target.leaves(&to)?[..]) {
            ([word], [leaf]) => Ok(Value::from_leaves(vec![fold::cast(word, &leaf.ty)], &to)),
            _ => unmodelled("a conversion to a union of several words"),
        }
    }

    /// Whether a scalar is not zero.
    pub fn truth(&mut self, value: &Value) -> Result<Expr> {
        Ok(match (&value.repr, &value.ty.kind) {
            (Repr::Int(int), _) => fold::truth(int),
            (Repr::Text(_) | Repr::Function(_), _) => true.into(),
            (Repr::Pointer(address), _) if self.objects.sizes.contains_key(&address.base) => {
                true.into()
            }
            (_, Kind::Float(_)) => self.float_truth(value)?,
            (_, Kind::Int128 { .. }) => self.wide_truth(value)?,
            _ => fold::truth(&self.word(value)?),
        })
    }

    /// The integer promotions.
    pub fn promote(&mut self, value: Value) -> Result<Value> {
        match value.ty.as_int() {
            Some(int) => self.convert(value, &int.promoted().into()),
            None => Ok(value),
        }
    }

    /// The usual arithmetic conversions, on types.
    pub fn common_type(&self, a: &CType, b: &CType) -> Result<CType> {
        match (&a.kind, &b.kind) {
            (Kind::Int(a), Kind::Int(b)) => Ok(a.common(*b).into()),
            (Kind::Opaque(..), _) => Ok(a.clone()),
            (_, Kind::Opaque(..))
            | (Kind::Int(_), Kind::Int128 { .. } | Kind::Float(_))
            | (Kind::Int128 { .. }, Kind::Int128 { signed: false } | Kind::Float(_)) => {
                Ok(b.clone())
            }
            (Kind::Float(x), Kind::Float(y)) if x.size < y.size => Ok(b.clone()),
            (
                Kind::Int128 { .. } | Kind::Float(_),
                Kind::Int(_) | Kind::Int128 { .. } | Kind::Float(_),
            ) => Ok(a.clone()),
            _ => invalid("both operands must be numbers"),
        }
    }

    /// The bits of `value`, converted to the integer or pointer type `to`.
    pub fn word_as(&mut self, value: Value, to: impl Into<CType>) -> Result<Expr> {
        let converted = self.convert(value, &to.into())?;
        self.word(&converted)
    }

    pub fn operand_as(&mut self, it: Operand<'a>, to: impl Into<CType>) -> Result<Expr> {
        let value = self.value(it)?;
        self.word_as(value, to)
    }
}

pub fn is_flag(value: &Value) -> bool {
    matches!(&value.repr, Repr::Int(int) if *int.ty() == Type::Bool)
}
