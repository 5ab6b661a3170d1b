//! Reads the specifiers with which a declaration or a type name starts.

use lang_c::ast::{
    DeclarationSpecifier, Extension, FunctionSpecifier, SpecifierQualifier, StorageClassSpecifier,
    TS18661FloatFormat, TS18661FloatType, TypeOf, TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;
use seqc_c_syntax::Named;
use seqc_ir::checkpoint;

use super::{Attributes, Entity, Lowerer};
use crate::failure::{Result, invalid};
use crate::types::{CType, Extent, Int, Kind, Length, Qualifiers, Rank};

/// The specifiers of a declaration, sorted by their meaning.
#[derive(Default)]
pub struct Specifiers<'a> {
    pub is_typedef: bool,
    pub is_extern: bool,
    pub is_static: bool,
    pub is_register: bool,
    pub is_thread_local: bool,
    pub is_inline: bool,
    pub is_noreturn: bool,
    /// Those of what is declared.
    pub attributes: Attributes<'a>,
    /// Those of a struct, union or enum that is defined here.
    tag_attributes: Attributes<'a>,
    follows_definition: bool,
    types: Vec<&'a TypeSpecifier>,
    qualifiers: Qualifiers,
}

impl<'a> Specifiers<'a> {
    pub fn of_declaration(list: &'a [Node<DeclarationSpecifier>]) -> Specifiers<'a> {
        let mut all = Specifiers::default();
        for specifier in list {
            match &specifier.node {
                DeclarationSpecifier::StorageClass(class) => match class.node {
                    StorageClassSpecifier::Typedef => all.is_typedef = true,
                    StorageClassSpecifier::Extern => all.is_extern = true,
                    StorageClassSpecifier::Static => all.is_static = true,
                    StorageClassSpecifier::ThreadLocal => all.is_thread_local = true,
                    StorageClassSpecifier::Register => all.is_register = true,
                    StorageClassSpecifier::Auto => {}
                },
                DeclarationSpecifier::Function(specifier) => match specifier.node {
                    FunctionSpecifier::Inline => all.is_inline = true,
                    FunctionSpecifier::Noreturn => all.is_noreturn = true,
                },
                DeclarationSpecifier::TypeSpecifier(ty) => all.add_type(&ty.node),
                DeclarationSpecifier::TypeQualifier(it) => all.qualifiers.add(&it.node),
                // The parser gives an attribute instead.
                DeclarationSpecifier::Alignment(_) => {}
                DeclarationSpecifier::Extension(extensions) => all.add_attributes(extensions),
            }
        }
        all
    }

    pub fn of_type(list: &'a [Node<SpecifierQualifier>]) -> Specifiers<'a> {
        let mut all = Specifiers::default();
        for specifier in list {
            match &specifier.node {
                SpecifierQualifier::TypeSpecifier(ty) => all.add_type(&ty.node),
                SpecifierQualifier::TypeQualifier(it) => all.qualifiers.add(&it.node),
                SpecifierQualifier::Extension(extensions) => all.add_attributes(extensions),
            }
        }
        all
    }

    /// Whether the type is `__auto_type`, which is the initialiser's.
    pub fn is_inferred(&self) -> bool {
        matches!(self.types[..], [TypeSpecifier::TypedefName(it)] if it.name() == "__auto_type")
    }

    /// The tag, if these are `struct tag` alone.
    pub fn as_struct(&self) -> Option<&'a lang_c::ast::StructType> {
        if let [TypeSpecifier::Struct(record)] = self.types[..] { Some(&record.node) } else { None }
    }

    fn add_type(&mut self, ty: &'a TypeSpecifier) {
        self.follows_definition = match ty {
            TypeSpecifier::Struct(record) => record.node.declarations.is_some(),
            TypeSpecifier::Enum(enumeration) => !enumeration.node.enumerators.is_empty(),
            _ => false,
        };
        self.types.push(ty);
    }

    fn add_attributes(&mut self, extensions: &'a [Node<Extension>]) {
        let owner =
            if self.follows_definition { &mut self.tag_attributes } else { &mut self.attributes };
        owner.add(extensions);
    }
}

impl Qualifiers {
    pub fn add(&mut self, qualifier: &TypeQualifier) {
        self.constant |= *qualifier == TypeQualifier::Const;
        self.volatile |= *qualifier == TypeQualifier::Volatile;
        self.atomic |= *qualifier == TypeQualifier::Atomic;
    }
}

impl<'a> Lowerer<'a> {
    /// The type that the specifiers name. It declares the tags and enumerators in them.
    pub fn base_type(&mut self, specifiers: &Specifiers<'a>) -> Result<CType> {
        checkpoint();
        let ty = match specifiers.types[..] {
            [TypeSpecifier::Struct(it)] => self.record_type(&it.node, &specifiers.tag_attributes),
            [TypeSpecifier::Enum(it)] => self.enum_type(&it.node, &specifiers.tag_attributes)?,
            [TypeSpecifier::Atomic(name)] => self.type_name(name)?.atomic(),
            [TypeSpecifier::TypedefName(name)] => self.typedef(name.name())?,
            [TypeSpecifier::TypeOf(operand)] => match &operand.node {
                TypeOf::Type(name) => self.type_name(name)?,
                TypeOf::Expression(wrapper) => {
                    self.sizeof_operand(wrapper, CType::is_variably_modified)?
                }
            },
            _ => self.basic_type(&specifiers.types)?.into(),
        };
        let ty = match self.units.get(self.frame.unit).dialect.has_fast_math {
            true if matches!(ty.kind, Kind::Float(_)) => {
                let extent =
                    Extent { size: self.target.size(&ty)?, align: self.target.align(&ty)? };
                Kind::Opaque(extent, "floating point under -ffast-math").into()
            }
            _ => ty,
        };
        Ok(ty.qualified(specifiers.qualifiers))
    }

    fn typedef(&self, name: &str) -> Result<CType> {
        match (self.lookup(name), name) {
            (Some(Entity::Typedef(ty)), "pthread_t" | "thrd_t") => {
                Ok(CType { is_thread_handle: true, ..ty.clone() })
            }
            (Some(Entity::Typedef(ty)), _) => Ok(ty.clone()),
            (Some(Entity::Broken(failure)), _) => Err(failure.clone()),
            (_, "__int128_t") => Ok(Kind::Int128 { signed: true }.into()),
            (_, "__uint128_t") => Ok(Kind::Int128 { signed: false }.into()),
            (_, "__builtin_va_list") if self.target.is_64_bit() => {
                let state = Kind::Opaque(Extent { size: 24, align: 8 }, "`va_list`");
                Ok(CType::from(state).array(Length::Fixed(1)))
            }
            (_, "__builtin_va_list") => Ok(CType::from(Int::CHAR).pointer()),
            _ => invalid(format!("`{name}` is not a type here")),
        }
    }

    fn basic_type(&self, words: &[&TypeSpecifier]) -> Result<Kind> {
        use TypeSpecifier as Word;
        let count = |word: Word| words.iter().filter(|&&other| *other == word).count();
        let (longs, is_unsigned) = (count(Word::Long), count(Word::Unsigned) > 0);
        let is_modifier = |word: &Word| {
            matches!(word, Word::Int | Word::Long | Word::Signed | Word::Unsigned | Word::Complex)
        };
        let main: Vec<&Word> = words.iter().copied().filter(|word| !is_modifier(word)).collect();
        let int = |int: Int| Kind::Int(int.with_sign(!is_unsigned));
        let real = match main[..] {
            [Word::Void] => Kind::Void,
            [Word::Bool] => Kind::Int(Int::BOOL),
            [Word::Char] if words.len() == 1 => Kind::Int(Int::CHAR),
            [Word::Char] => int(Int { rank: Rank::Char, ..Int::CHAR }),
            [Word::Short] => int(Int::SHORT),
            [Word::Float] => Kind::Float(self.target.natural(4)),
            [Word::Double] if longs > 0 => Kind::Float(self.target.long_double()),
            [Word::Double] => Kind::Float(self.target.natural(8)),
            [Word::TS18661Float(format)] => self.interchange_type(format),
            [] if words == [&Word::Complex] => Kind::Float(self.target.natural(8)),
            [] => int([Int::INT, self.target.long(), Int::LONG_LONG][longs.min(2)]),
            _ => return invalid("these type specifiers do not go together"),
        };
        if count(Word::Complex) == 0 {
            return Ok(real);
        }
        let real = real.into();
        let pair = Extent { size: 2 * self.target.size(&real)?, align: self.target.align(&real)? };
        Ok(Kind::Opaque(pair, "complex numbers"))
    }

    /// `_Float32` and its kin.
    pub fn interchange_type(&self, float: &TS18661FloatType) -> Kind {
        use TS18661FloatFormat::*;
        let size = float.width as u64 / 8;
        match (&float.format, float.width) {
            (BinaryExtended, 32) => Kind::Float(self.target.natural(8)),
            (BinaryExtended, _) => Kind::Float(self.target.long_double()),
            (BinaryInterchange, 128) => Kind::Opaque(Extent { size, align: size }, "`_Float128`"),
            (BinaryInterchange, _) => Kind::Float(self.target.natural(size)),
            _ => Kind::Opaque(Extent { size, align: size }, "decimal floating point"),
        }
    }
}
