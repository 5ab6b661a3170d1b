//! The GNU attributes that change what a program means.

use lang_c::ast::{Attribute, Expression, Extension};
use lang_c::span::Node;
use seqc_c_syntax::Named;

use super::{Lowerer, Operand};
use crate::failure::{Result, invalid, unmodelled};
use crate::layout::Packing;
use crate::name_uses::as_name;
use crate::types::{CType, Extent, Kind};

/// What `aligned` means without a number.
const BIGGEST_ALIGNMENT: u64 = 16;

#[derive(Clone, Default)]
pub struct Attributes<'a> {
    list: Vec<&'a Attribute>,
    /// From `asm("label")`.
    pub label: Option<&'a str>,
}

impl<'a> Attributes<'a> {
    pub fn add(&mut self, extensions: &'a [Node<Extension>]) {
        for extension in extensions {
            match &extension.node {
                Extension::Attribute(attribute) => self.list.push(attribute),
                Extension::AsmLabel(label) => self.label = Some(label.name()),
                // The parser is never given one.
                Extension::AvailabilityAttribute(_) => {}
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.label.is_none()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Fails if one of them is neither known nor harmless.
    pub fn refuse_unmodelled(&self) -> Result<()> {
        self.text("unmodelled").map_or(Ok(()), |name| unmodelled(format!("the attribute `{name}`")))
    }

    /// The argument, if it is a string.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        let Expression::StringLiteral(text) = &self.argument(name)?.node else { return None };
        Some(text.name())
    }

    pub fn argument(&self, name: &str) -> Option<Operand<'a>> {
        self.get(name)?.arguments.first()
    }

    fn get(&self, name: &str) -> Option<&'a Attribute> {
        self.list.iter().copied().find(|attribute| attribute.name.node == name)
    }
}

impl<'a> Lowerer<'a> {
    pub fn packing(&mut self, attributes: &Attributes<'a>) -> Result<Packing> {
        let mut aligned = None;
        for attribute in attributes.list.iter().filter(|attribute| attribute.name.node == "aligned")
        {
            let asked = attribute.arguments.first().map(|bytes| self.alignment(bytes));
            aligned = aligned.max(Some(asked.unwrap_or(Ok(BIGGEST_ALIGNMENT))?));
        }
        for attribute in attributes.list.iter().filter(|attribute| attribute.name.node == "alignas")
        {
            aligned = aligned.max(match attribute.arguments.first().map(|it| &it.node) {
                Some(Expression::SizeOfVal(bytes)) => Some(self.alignment(&bytes.node.0)?),
                Some(Expression::SizeOfTy(name)) => {
                    Some(self.type_name(&name.node.0).and_then(|ty| self.target.align(&ty))?)
                }
                _ => None,
            });
        }
        let max_align = attributes.argument("pragma_pack").map(|bytes| self.alignment(bytes));
        Ok(Packing { packed: attributes.has("packed"), aligned, max_align: max_align.transpose()? })
    }

    pub fn alignment(&mut self, bytes: Operand<'a>) -> Result<u64> {
        match u32::try_from(self.constant(bytes)?) {
            Ok(bytes) if bytes == 0 || bytes.is_power_of_two() => Ok(bytes.max(1).into()),
            _ => invalid("an alignment must be a power of two"),
        }
    }

    /// Applies `mode` and `vector_size`.
    pub fn resized(&mut self, ty: CType, attributes: &Attributes<'a>) -> Result<CType> {
        if let Some(bytes) = attributes.argument("vector_size") {
            let size = self.alignment(bytes)?;
            let extent = Extent { size, align: size.min(BIGGEST_ALIGNMENT) };
            return Ok(CType { kind: Kind::Opaque(extent, "vectors"), ..ty });
        }
        let Some(mode) = attributes.argument("mode").and_then(as_name) else { return Ok(ty) };
        let size = match mode.trim_matches('_') {
            "QI" | "byte" => 1,
            "HI" => 2,
            "SI" => 4,
            "DI" => 8,
            "word" | "pointer" | "unwind_word" => u64::from(self.options.pointer_bits / 8),
            "TI" => return Ok(CType { kind: Kind::Int128 { signed: ty.is_signed() }, ..ty }),
            _ => 0,
        };
        match ty.as_int().and_then(|int| self.target.int_of_size(size, int.signed)) {
            Some(int) => Ok(CType { kind: Kind::Int(int), ..ty }),
            None => unmodelled(format!("the machine mode `{mode}`")),
        }
    }
}
