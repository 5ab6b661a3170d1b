//! Types. Every scalar value, of whatever type, is held in an `i128`.

use std::ops::RangeInclusive;
use std::sync::Arc;

/// The type of a variable or expression. Front ends flatten tuples and structs into several of these.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, derive_more::Display)]
#[display(rename_all = "lowercase")]
pub enum Type {
    /// 0 is false and 1 is true.
    Bool,
    /// A mathematical integer. Bit-precise verifiers cut an execution when one outgrows `--int-bits`.
    Int,
    /// A wrapping integer.
    #[display("{}{width}", if *signed { 'i' } else { 'u' })]
    Bits {
        /// From 1 to 64.
        width: u8,
        /// Two's complement, if set.
        signed: bool,
    },
    /// A natural number below the given size, for the bookkeeping of passes and schemes.
    ///
    /// Whoever computes with one keeps the result in range. So it is an unbounded integer to a prover and
    /// a few bits to a SAT solver, and `--int-bits` never applies to it.
    #[display("index{_0}")]
    Index(u32),
    /// A task, or no task (0). A mutex is the task that holds it. Only in concurrent programs.
    Task,
    /// A total map, with value semantics. The key is a scalar; several keys make nested maps.
    #[display("[{_0}]{_1}")]
    Map(Arc<Type>, Arc<Type>),
}

impl Type {
    /// The type of maps from `key` to `value`.
    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(Arc::new(key), Arc::new(value))
    }

    /// The key and value types, if this is a map.
    pub fn as_map(&self) -> Option<(&Type, &Type)> {
        match self {
            Type::Map(key, value) => Some((key, value)),
            _ => None,
        }
    }

    /// Whether this is anything but a map.
    pub fn is_scalar(&self) -> bool {
        self.as_map().is_none()
    }

    /// Whether values of this type can be added and ordered.
    pub fn is_numeric(&self) -> bool {
        matches!(self, Type::Int | Type::Bits { .. } | Type::Index(_))
    }

    /// The scalar type that remains when all keys are applied.
    pub fn cell(&self) -> &Type {
        self.as_map().map_or(self, |(_, value)| value.cell())
    }

    /// All values of a finite scalar type.
    pub fn range(&self) -> Option<RangeInclusive<i128>> {
        match *self {
            Type::Bool => Some(0..=1),
            Type::Bits { width, signed: true } => {
                Some(-(1 << (width - 1))..=(1 << (width - 1)) - 1)
            }
            Type::Bits { width, signed: false } => Some(0..=(1 << width) - 1),
            Type::Index(size) => Some(0..=i128::from(size) - 1),
            Type::Int | Type::Task | Type::Map(..) => None,
        }
    }

    /// Whether `other` occurs in this type, as itself or as a key or value.
    pub fn mentions(&self, other: &Type) -> bool {
        self == other
            || self.as_map().is_some_and(|(key, value)| key == other || value.mentions(other))
    }
}
