//! The GNU attributes that change what a program means.

use lang_c::ast::{Attribute, Expression, Extension};
use lang_c::span::Node;

use super::{Lowerer, Operand};
use crate::failure::{Result, invalid, unmodelled};
use crate::layout::Packing;
use crate::name_uses::as_name;
use crate::types::{CType, Extent, Kind};

/// What `aligned` means without a number.
const BIGGEST_ALIGNMENT: u64 = 16;

#[derive(Clone, Default)]
pub struct Attributes<'a>(Vec<&'a Attribute>);

impl<'a> Attributes<'a> {
    pub fn add(&mut self, extensions: &'a [Node<Extension>]) {
        self.0.extend(extensions.iter().filter_map(|extension| match &extension.node {
            Extension::Attribute(attribute) => Some(attribute),
            _ => None,
        }));
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Fails if one of `names` is among them.
    pub fn refuse(&self, names: &[&str]) -> Result<()> {
        let found = names.iter().find(|name| self.has(name));
        found.map_or(Ok(()), |name| unmodelled(format!("the attribute `{name}`")))
    }

    pub fn argument(&self, name: &str) -> Option<Operand<'a>> {
        self.get(name)?.arguments.first()
    }

    fn get(&self, name: &str) -> Option<&'a Attribute> {
        self.0.iter().copied().find(|attribute| attribute.name.node == name)
    }
}

impl<'a> Lowerer<'a> {
    pub fn packing(&mut self, attributes: &Attributes<'a>) -> Result<Packing> {
        let mut aligned = None;
        for attribute in attributes.0.iter().filter(|attribute| attribute.name.node == "aligned") {
            let asked = attribute.arguments.first().map(|bytes| self.alignment(bytes));
            aligned = aligned.max(Some(asked.unwrap_or(Ok(BIGGEST_ALIGNMENT))?));
        }
        for attribute in attributes.0.iter().filter(|attribute| attribute.name.node == "alignas") {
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
            "TI" => return Ok(CType { kind: super::specifiers::INT128, ..ty }),
            _ => 0,
        };
        match ty.as_int().and_then(|int| self.target.int_of_size(size, int.signed)) {
            Some(int) => Ok(CType { kind: Kind::Int(int), ..ty }),
            None => unmodelled(format!("the machine mode `{mode}`")),
        }
    }
}
