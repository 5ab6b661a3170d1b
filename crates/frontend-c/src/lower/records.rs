//! Reads the definitions of structs, unions and enums.

use std::rc::Rc;

use lang_c::ast::{EnumType, StructDeclaration, StructField, StructKind, StructType};
use lang_c::span::Node;
use seqc_c_syntax::Named;

use super::{Attributes, Entity, Location, Lowerer, Operand, Specifiers, Value};
use crate::failure::{Result, invalid, unmodelled};
use crate::layout::{Field, Layout, Packing};
use crate::types::{CType, Int, Kind, Length, RecordId};

impl<'a> Lowerer<'a> {
    /// A fault in the definition counts only once the layout is needed.
    pub fn record_type(&mut self, record: &'a StructType, attributes: &Attributes<'a>) -> CType {
        let tag = record.identifier.as_ref().map(|tag| tag.name());
        if record.declarations.is_none() {
            let known = tag.and_then(|tag| self.lookup_tag(tag)).cloned();
            return known.unwrap_or_else(|| Kind::Record(self.declare_record(record)).into());
        }
        let earlier = tag.and_then(|tag| self.innermost().tags.get(tag));
        let id = match earlier.map(|ty| ty.kind.clone()) {
            Some(Kind::Record(id)) if self.target.record(id).layout.is_none() => id,
            _ => self.declare_record(record),
        };
        self.target.record(id).layout = Some(self.record_layout(record, attributes).map(Rc::new));
        Kind::Record(id).into()
    }

    /// A new incomplete type, in the innermost scope.
    pub fn declare_record(&mut self, record: &'a StructType) -> RecordId {
        let tag = record.identifier.as_ref().map(|tag| tag.name());
        let keyword = if record.kind.node == StructKind::Union { "union" } else { "struct" };
        let id = self.target.add_record(format!("{keyword} {}", tag.unwrap_or("{...}")));
        self.innermost().tags.extend(tag.map(|tag| (tag, Kind::Record(id).into())));
        id
    }

    fn record_layout(&mut self, it: &'a StructType, attributes: &Attributes<'a>) -> Result<Layout> {
        let mut fields = Vec::new();
        for member in it.declarations.iter().flatten() {
            if let StructDeclaration::Field(field) = &member.node {
                self.add_fields(&field.node, &mut fields)
                    .map_err(|failure| failure.at(self.span(member.span)))?;
            }
        }
        attributes.refuse_unmodelled()?;
        let packing = self.packing(attributes)?;
        self.target.lay_out(fields, it.kind.node == StructKind::Union, packing)
    }

    fn add_fields(&mut self, field: &'a StructField, fields: &mut Vec<Field>) -> Result<()> {
        let specifiers = Specifiers::of_type(&field.specifiers);
        let base = self.base_type(&specifiers)?;
        let is_anonymous = specifiers.as_struct().is_some_and(|it| it.identifier.is_none());
        if field.declarators.is_empty() && is_anonymous {
            specifiers.attributes.refuse_unmodelled()?;
            let packing = Packing::default();
            fields.push(Field { name: None, ty: base.clone(), width: None, packing });
        }
        for Node { node: member, .. } in &field.declarators {
            let declared =
                self.declarator(&specifiers, base.clone(), member.declarator.as_ref())?;
            if matches!(declared.ty.kind, Kind::Array(_, Length::Variable(_))) {
                return unmodelled("a member of variable length");
            }
            let width = member.bit_width.as_ref().map(|bits| self.bit_width(bits, &declared.ty));
            fields.push(Field {
                name: declared.name.map(str::to_owned),
                width: width.transpose()?,
                packing: self.packing(&declared.attributes)?,
                ty: declared.ty,
            });
        }
        Ok(())
    }

    fn bit_width(&mut self, bits: Operand<'a>, ty: &CType) -> Result<u8> {
        match (u8::try_from(self.constant(bits)?), &ty.kind) {
            (Ok(width), Kind::Int(int)) if width <= int.bits => Ok(width),
            (_, Kind::Int128 { .. }) => unmodelled("a bit-field of a 128-bit type"),
            (_, Kind::Opaque(_, what)) => unmodelled(*what),
            _ => invalid("a bit-field must be an integer, and no wider than its type"),
        }
    }

    pub fn enum_type(&mut self, it: &'a EnumType, attributes: &Attributes<'a>) -> Result<CType> {
        let tag = it.identifier.as_ref().map(|tag| tag.name());
        if it.enumerators.is_empty() {
            let known = tag.and_then(|tag| self.lookup_tag(tag)).cloned();
            return Ok(known.unwrap_or(Int::INT.with_sign(false).into()));
        }
        let mut values: Vec<(&str, Result<i128>)> = Vec::new();
        for Node { node: enumerator, .. } in &it.enumerators {
            let value = match (&enumerator.expression, values.last()) {
                (Some(value), _) => self.constant(value),
                (None, Some((_, last))) => last.clone().map(|last| last + 1),
                (None, None) => Ok(0),
            };
            let name = enumerator.identifier.name();
            self.bind_enumerator(name, &value, self.underlying_type(&Vec::from_iter(&value), 4));
            values.push((name, value));
        }
        let known: Vec<&i128> = values.iter().flat_map(|(_, value)| value).collect();
        let holder = self.underlying_type(&known, if attributes.has("packed") { 1 } else { 4 });
        values.iter().for_each(|(name, value)| self.bind_enumerator(name, value, holder));
        attributes.refuse_unmodelled()?;
        let ty = self.resized(holder.into(), attributes)?;
        self.innermost().tags.extend(tag.map(|tag| (tag, ty.clone())));
        Ok(ty)
    }

    /// The first type of at least this size that holds the values. It is unsigned if it can be.
    fn underlying_type(&self, values: &[&i128], least: u64) -> Int {
        let signed = values.iter().any(|value| value.is_negative());
        (least..=8)
            .filter_map(|size| self.target.int_of_size(size, signed))
            .find(|int| values.iter().all(|&&value| int.holds(value)))
            .unwrap_or(Int::LONG_LONG)
    }

    fn bind_enumerator(&mut self, name: &'a str, value: &Result<i128>, holder: Int) {
        let entity = value.clone().map_or_else(Entity::Broken, |value| {
            let int = if Int::INT.holds(value) { Int::INT } else { holder };
            Entity::Local(int.into(), Location::Value(Box::new(Value::number(value, int))))
        });
        self.bind(name, entity);
    }
}
