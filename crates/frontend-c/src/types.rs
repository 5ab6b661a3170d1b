//! The types of C, and the rules that relate them.

use std::rc::Rc;

use seqc_ir::{Expr, Type};

#[derive(Clone, Debug, Default)]
pub struct CType {
    pub kind: Kind,
    pub qualifiers: Qualifiers,
    /// From an `aligned` attribute on a typedef.
    pub align: Option<u64>,
    /// Whether it is the library's type for naming a thread, whose values mean nothing to a reader.
    pub is_thread_handle: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Kind {
    #[default]
    Void,
    Int(Int),
    Int128 {
        signed: bool,
    },
    Float(Extent),
    /// Complex numbers, vectors and the like, which can only be copied. The text names them.
    Opaque(Extent, &'static str),
    Pointer(Rc<CType>),
    Array(Rc<CType>, Length),
    Function(Rc<Signature>),
    Record(RecordId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub atomic: bool,
}

/// A size and an alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

/// An integer type. An enum is the one that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub rank: Rank,
    pub signed: bool,
    /// The value of a bit-field wider than `int` keeps the field's width, as in gcc.
    pub bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Bool,
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

#[derive(Clone, Debug)]
pub enum Length {
    Fixed(u64),
    /// Reads only locals that nothing else assigns, and has the type of a size.
    Variable(Expr),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub result: CType,
    /// `None` without a prototype.
    pub params: Option<Vec<CType>>,
}

/// A struct or union's position in its [`Target`](crate::layout::Target).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(pub usize);

impl Int {
    pub const BOOL: Int = Int { rank: Rank::Bool, signed: false, bits: 8 };
    pub const CHAR: Int = Int { rank: Rank::PlainChar, signed: true, bits: 8 };
    pub const SHORT: Int = Int { rank: Rank::Short, signed: true, bits: 16 };
    pub const INT: Int = Int { rank: Rank::Int, signed: true, bits: 32 };
    pub const LONG_LONG: Int = Int { rank: Rank::LongLong, signed: true, bits: 64 };

    pub fn with_sign(self, signed: bool) -> Int {
        Int { signed, ..self }
    }

    pub fn ir(self) -> Type {
        Type::Bits { width: self.bits, signed: self.signed }
    }

    pub fn holds(self, value: i128) -> bool {
        self.ir().wrap(value) == value
    }

    pub fn promoted(self) -> Int {
        if self.rank < Rank::Int { Int::INT } else { self }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Int) -> Int {
        let (a, b) = (self.promoted(), other.promoted());
        let greater = std::cmp::max_by_key(a, b, |int| (int.bits, int.rank));
        if a.bits == b.bits { greater.with_sign(a.signed && b.signed) } else { greater }
    }

    /// The type of the value of a bit-field of this type.
    pub fn of_bit_field(self, width: u8) -> Int {
        match width {
            _ if self.rank == Rank::Bool || width == self.bits => self,
            ..32 => Int::INT,
            32 => Int::INT.with_sign(self.signed),
            _ => Int { bits: width, ..self },
        }
    }
}

impl From<Kind> for CType {
    fn from(kind: Kind) -> CType {
        CType { kind, ..CType::default() }
    }
}

impl From<Int> for CType {
    fn from(int: Int) -> CType {
        Kind::Int(int).into()
    }
}

impl CType {
    pub fn void() -> CType {
        Kind::Void.into()
    }

    pub fn function(result: CType, params: Option<Vec<CType>>) -> CType {
        Kind::Function(Rc::new(Signature { result, params })).into()
    }

    pub fn pointer(self) -> CType {
        Kind::Pointer(Rc::new(self)).into()
    }

    pub fn array(self, length: Length) -> CType {
        Kind::Array(Rc::new(self), length).into()
    }

    /// With these qualifiers too. Those of an array belong to its elements.
    pub fn qualified(mut self, more: Qualifiers) -> CType {
        match &mut self.kind {
            _ if more == Qualifiers::default() => {}
            Kind::Array(element, _) => *element = Rc::new((**element).clone().qualified(more)),
            _ => {
                self.qualifiers.constant |= more.constant;
                self.qualifiers.volatile |= more.volatile;
                self.qualifiers.atomic |= more.atomic;
            }
        }
        self
    }

    pub fn atomic(self) -> CType {
        self.qualified(Qualifiers { atomic: true, ..Qualifiers::default() })
    }

    /// The type of the value that an lvalue of this type gives.
    pub fn decayed(&self) -> CType {
        match &self.kind {
            Kind::Array(element, _) => Kind::Pointer(element.clone()).into(),
            Kind::Function(_) => self.clone().pointer(),
            kind => kind.clone().into(),
        }
    }

    pub fn as_int(&self) -> Option<Int> {
        if let Kind::Int(int) = self.kind { Some(int) } else { None }
    }

    pub fn pointee(&self) -> Option<&CType> {
        if let Kind::Pointer(pointee) = &self.kind { Some(pointee) } else { None }
    }

    pub fn as_function(&self) -> Option<&Rc<Signature>> {
        if let Kind::Function(signature) = &self.kind { Some(signature) } else { None }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_bool(&self) -> bool {
        self.as_int() == Some(Int::BOOL)
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.kind, Kind::Int(Int { signed: true, .. }) | Kind::Int128 { signed: true })
    }

    pub fn is_pointer(&self) -> bool {
        self.pointee().is_some()
    }

    /// Whether one IR integer stands for a value of this type.
    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Int(_) | Kind::Pointer(_))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Record(_))
    }

    pub fn is_unsized_array(&self) -> bool {
        matches!(self.kind, Kind::Array(_, Length::Unknown))
    }

    pub fn has_variable_size(&self) -> bool {
        matches!(&self.kind, Kind::Array(element, length)
            if matches!(length, Length::Variable(_)) || element.has_variable_size())
    }

    /// Whether it is derived from an array of variable length.
    pub fn is_variably_modified(&self) -> bool {
        match &self.kind {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(inner, _) | Kind::Pointer(inner) => inner.is_variably_modified(),
            _ => false,
        }
    }

    pub fn is_constant(&self) -> bool {
        match &self.kind {
            Kind::Array(element, _) => element.is_constant(),
            _ => self.qualifiers.constant,
        }
    }

    /// Whether gcc keeps a static object of this type where it cannot be written.
    pub fn is_read_only(&self) -> bool {
        match &self.kind {
            Kind::Array(element, _) => element.is_read_only(),
            _ => self.qualifiers.constant && !self.qualifiers.volatile,
        }
    }

    /// Whether the two are compatible within one unit, but for their outermost qualifiers.
    pub fn is_compatible(&self, other: &CType) -> bool {
        let exactly = |a: &CType, b: &CType| a.qualifiers == b.qualifiers && a.is_compatible(b);
        match (&self.kind, &other.kind) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::Int128 { signed: a }, Kind::Int128 { signed: b }) => a == b,
            (Kind::Float(a), Kind::Float(b)) | (Kind::Opaque(a, _), Kind::Opaque(b, _)) => a == b,
            (Kind::Record(a), Kind::Record(b)) => a == b,
            (Kind::Pointer(a), Kind::Pointer(b)) => exactly(a, b),
            (Kind::Array(_, Length::Fixed(m)), Kind::Array(_, Length::Fixed(n))) if m != n => false,
            (Kind::Array(a, _), Kind::Array(b, _)) => exactly(a, b),
            (Kind::Function(a), Kind::Function(b)) => {
                a.result.is_compatible(&b.result)
                    && a.params.as_ref().zip(b.params.as_ref()).is_none_or(|(a, b)| {
                        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_compatible(b))
                    })
            }
            _ => false,
        }
    }

    /// This type of a name, or the one that the name had before if that says more.
    pub fn composite(self, earlier: &CType) -> CType {
        let says_less = match (&self.kind, &earlier.kind) {
            (Kind::Array(_, Length::Unknown), Kind::Array(..)) => true,
            (Kind::Function(signature), Kind::Function(_)) => signature.params.is_none(),
            _ => false,
        };
        if says_less { earlier.clone() } else { self }
    }
}
