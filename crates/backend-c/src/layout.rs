//! How values of each IR type are stored in C.

use std::fmt;
use std::ops::RangeInclusive;

use seqc_ir::{Expr, Type};

/// The most keys in one dimension of a C array.
const MAX_ARRAY_KEYS: u128 = 256;
/// The most cells in all dimensions of a C array.
const MAX_ARRAY_CELLS: u128 = 1024;
/// The most variables that one map is split into.
const MAX_SPLIT_VARIABLES: u128 = 128;

/// CBMC's unbounded arrays work only as whole variables with one dimension: in a struct, in another array
/// or as a parameter, they crash it. Hence the last two of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A scalar, or a struct around an array: C copies, passes and returns it.
    Value { cells: u128 },
    /// A variable for each value of the first key.
    Split { variables: u128 },
    /// One unbounded array, whose index combines all keys.
    Table,
}

impl Layout {
    pub fn of(ty: &Type) -> Layout {
        let Some((key, row)) = ty.as_map() else { return Layout::Value { cells: 1 } };
        let Some(keys) = value_count(key).filter(|&keys| keys <= MAX_ARRAY_KEYS) else {
            return Layout::Table;
        };
        let variables = match Layout::of(row) {
            Layout::Value { cells } if keys * cells <= MAX_ARRAY_CELLS => {
                return Layout::Value { cells: keys * cells };
            }
            Layout::Split { variables } => keys * variables,
            Layout::Value { .. } | Layout::Table => keys,
        };
        if variables <= MAX_SPLIT_VARIABLES { Layout::Split { variables } } else { Layout::Table }
    }
}

pub fn is_value(ty: &Type) -> bool {
    matches!(Layout::of(ty), Layout::Value { .. })
}

pub fn is_split(ty: &Type) -> bool {
    matches!(Layout::of(ty), Layout::Split { .. })
}

pub fn is_table(ty: &Type) -> bool {
    Layout::of(ty) == Layout::Table
}

/// How many values a finite scalar type has.
pub fn value_count(ty: &Type) -> Option<u128> {
    ty.range().map(|range| range.end().abs_diff(*range.start()) + 1)
}

/// The types of a map's keys, outermost first.
pub fn key_types(ty: &Type) -> impl Iterator<Item = &Type> {
    std::iter::successors(ty.as_map(), |(_, row)| row.as_map()).map(|(key, _)| key)
}

/// Every value of the first key of a map that is not a table, in ascending order.
pub fn first_keys(map: &Type) -> impl Iterator<Item = Expr> {
    let each = |key| Type::range(key).into_iter().flatten().map(|value| Expr::constant(value, key));
    key_types(map).take(1).flat_map(each)
}

/// The integers from one to another.
type Interval = RangeInclusive<i128>;

/// One of C's integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    /// 8, 16, 32 or 64; or 1, for `_Bool`.
    pub bits: u8,
    pub signed: bool,
}

impl Word {
    pub const U8: Word = Word { bits: 8, signed: false };
    pub const I32: Word = Word { bits: 32, signed: true };
    pub const U32: Word = Word { bits: 32, signed: false };
    pub const U64: Word = Word { bits: 64, signed: false };

    /// The unsigned type, safe from promotion to `int`, in which arithmetic on this one wraps.
    pub fn wrapping(self) -> Word {
        Word { bits: self.bits.max(32), signed: false }
    }

    pub fn range(self) -> Interval {
        Type::Bits { width: self.bits, signed: self.signed }.range().expect("it is finite")
    }

    /// `value` as a literal of the type that this one is promoted to.
    pub fn literal(self, value: i128) -> String {
        let suffix = match (self.bits, self.signed) {
            (64, true) => "ll",
            (64, false) => "ull",
            (32, false) => "u",
            _ => "",
        };
        // C has no negative literals, and the least value is not the negation of any other.
        if self.signed && self.bits >= 32 && value == *self.range().start() {
            format!("({}{suffix} - 1)", value + 1)
        } else {
            format!("{value}{suffix}")
        }
    }

    /// A condition that `value`, known to lie in `known`, lies in `wanted`; or `None` if it must.
    pub fn confine(self, value: &str, known: &Interval, wanted: &Interval) -> Option<String> {
        let (low, high) = (*wanted.start(), *wanted.end());
        if low > *known.end() || high < *known.start() || low > high {
            return Some("0".to_owned());
        }
        let above = (low > *known.start()).then(|| format!("{value} >= {}", self.literal(low)));
        let below = (high < *known.end()).then(|| format!("{value} <= {}", self.literal(high)));
        above.into_iter().chain(below).reduce(|above, below| format!("{above} && {below}"))
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.bits, self.signed) {
            (1, _) => "_Bool",
            (8, true) => "signed char",
            (8, false) => "unsigned char",
            (16, true) => "short",
            (16, false) => "unsigned short",
            (32, true) => "int",
            (32, false) => "unsigned",
            (_, true) => "long long",
            (_, false) => "unsigned long long",
        })
    }
}

/// A scalar type as CBMC sees it.
#[derive(Clone, Debug)]
pub struct Scalar {
    /// The narrowest C type that holds it.
    pub word: Word,
    /// How many bits of that matter.
    pub width: u8,
    pub range: Interval,
}

impl Scalar {
    pub fn of(ty: &Type, int_bits: u8) -> Scalar {
        let (width, signed) = match *ty {
            Type::Int => (int_bits, true),
            Type::Bits { width, signed } => (width, signed),
            Type::Index(size) => ((u32::BITS - (size - 1).leading_zeros()) as u8, false),
            Type::Bool => (1, false),
            Type::Task | Type::Map(..) => unreachable!("`{ty}` is not a scalar of sequential IR"),
        };
        let bits = if *ty == Type::Bool { 1 } else { width.max(8).next_power_of_two() };
        let range = ty.range().unwrap_or_else(|| Word { bits: width, signed }.range());
        Scalar { word: Word { bits, signed }, width, range }
    }

    pub fn fills_word(&self) -> bool {
        self.width == self.word.bits
    }

    /// All the bits that matter.
    pub fn mask(&self) -> i128 {
        (1 << self.width) - 1
    }
}
