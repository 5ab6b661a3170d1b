//! Boogie's types as the IR's. An uninterpreted type is `int`, and a map with several keys is nested maps.

use itertools::Itertools;
use seqc_ir::Type;

use super::Lowerer;
use crate::Name;
use crate::boogie::ast;
use crate::errors::{Fallible, unknown};
use crate::limits::MAX_TYPE_SIZE;

impl<'a> Lowerer<'a> {
    pub(super) fn ty(&mut self, ty: &'a ast::Type<'a>) -> Fallible<Type> {
        self.type_within(ty, &[], &mut (0..MAX_TYPE_SIZE))
    }

    /// `params` are those of the synonym that is being written out.
    fn type_within(
        &mut self,
        ty: &'a ast::Type<'a>,
        params: &[(&str, Type)],
        room: &mut impl Iterator,
    ) -> Fallible<Type> {
        match ty {
            ast::Type::Polymorphic(span) => Err(self.unsupported("a polymorphic map", *span)),
            ast::Type::Map(keys, value, span) => {
                let mut map = self.type_within(value, params, room)?;
                for key in keys.iter().rev() {
                    match self.type_within(key, params, room)? {
                        key if key.is_scalar() => map = Type::map(key, map),
                        _ => return Err(self.unsupported("a map whose keys are maps", *span)),
                    }
                }
                Ok(map)
            }
            ast::Type::Named(name, args) => {
                let message =
                    format_args!("{name} is defined by itself, or has over {MAX_TYPE_SIZE} parts");
                self.require(room.next().is_some(), message, name.span)?;
                if let Some((_, ty)) = params.iter().find(|(param, _)| *param == name.text) {
                    return Ok(ty.clone());
                }
                let Some(declaration) = self.index.types.get(name.text) else {
                    return self.primitive(*name);
                };
                let Some(synonym) = &declaration.synonym else {
                    self.modelled_types.insert(name.text);
                    return Ok(Type::Int);
                };
                let args = declaration.params.iter().zip(args);
                let args =
                    args.map(|(&param, arg)| Ok((param, self.type_within(arg, params, room)?)));
                let args: Vec<(&str, Type)> = args.collect::<Fallible<_>>()?;
                self.type_within(synonym, &args, room)
            }
        }
    }

    fn primitive(&mut self, name: Name) -> Fallible<Type> {
        match (name.text, name.text.strip_prefix("bv").filter(|it| it.parse::<u64>().is_ok())) {
            ("bool", _) => Ok(Type::Bool),
            ("int", _) => Ok(Type::Int),
            (_, Some(width)) => self.bits(width.parse().unwrap_or(u32::MAX), name.span),
            (text, _) if text == "real" || text == "rmode" || text.starts_with("float") => {
                Err(self.unsupported(&format!("the type {name}"), name.span))
            }
            _ => {
                let known = self.index.types.keys().copied().chain(["int", "bool"]);
                Err(self.errors.report(unknown("type", name, known)))
            }
        }
    }

    pub(super) fn bits(&mut self, width: u32, span: seqc_ir::Span) -> Fallible<Type> {
        self.require((1..=64).contains(&width), "a bit-vector must have from 1 to 64 bits", span)?;
        Ok(Type::unsigned(width))
    }

    /// `ty` with its outermost synonyms written out.
    pub(super) fn unaliased(&self, ty: &'a ast::Type<'a>) -> &'a ast::Type<'a> {
        let synonym = |ty: &&ast::Type| match ty {
            ast::Type::Named(name, _) => self.index.types.get(name.text)?.synonym.as_ref(),
            _ => None,
        };
        std::iter::successors(Some(ty), synonym).take(MAX_TYPE_SIZE + 1).last().unwrap_or(ty)
    }

    /// The same text for types that are the same in Boogie, as far as their outermost synonyms go.
    pub(super) fn type_key(&self, ty: &ast::Type) -> String {
        fn text(ty: &ast::Type) -> String {
            let list = |types: &[ast::Type]| types.iter().map(text).join(",");
            match ty {
                ast::Type::Named(name, args) => format!("{}({})", name.text, list(args)),
                ast::Type::Map(keys, value, _) => format!("[{}]{}", list(keys), text(value)),
                ast::Type::Polymorphic(span) => format!("{span:?}"),
            }
        }
        text(self.unaliased(ty))
    }

    /// The IR's nested maps would not match the declaration that goes into Boogie output.
    pub(super) fn refuse_several_keys(&mut self, mut ty: &'a ast::Type<'a>) -> Fallible<()> {
        self.ty(ty)?;
        while let ast::Type::Map(keys, value, span) = self.unaliased(ty) {
            if keys.len() != 1 {
                return Err(self.unsupported("a constant map with several keys", *span));
            }
            ty = value;
        }
        Ok(())
    }
}
