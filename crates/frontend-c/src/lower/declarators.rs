//! Reads declarators, type names and parameter lists.

use lang_c::ast::{
    ArraySize, Declaration, Declarator, DeclaratorKind, DerivedDeclarator, Ellipsis,
    FunctionDeclarator, FunctionDefinition, Identifier, PointerQualifier, TypeName,
};
use lang_c::span::Node;
use seqc_c_syntax::Named;

use super::variadics::ellipsis;
use super::{Attributes, Entity, Location, Lowerer, Specifiers};
use crate::failure::{Result, invalid};
use crate::types::{CType, Int, Kind, Length, Qualifiers};

#[derive(Default)]
pub struct Declared<'a> {
    pub name: Option<&'a str>,
    pub ty: CType,
    /// Those of the specifiers too.
    pub attributes: Attributes<'a>,
}

/// Gives a parameter its place, so that the types of later ones can mention it.
pub type Binder<'f, 'a> = dyn FnMut(&mut Lowerer<'a>, Declared<'a>) -> Result<()> + 'f;

pub fn identifier(declarator: &Node<Declarator>) -> Option<&Node<Identifier>> {
    let innermost = &levels(Some(declarator)).last()?.kind.node;
    if let DeclaratorKind::Identifier(name) = innermost { Some(name) } else { None }
}

/// All that are said of what a declarator declares.
pub fn attributes_of<'a>(
    specifiers: &Specifiers<'a>,
    declarator: Option<&'a Node<Declarator>>,
) -> Attributes<'a> {
    let mut attributes = specifiers.attributes.clone();
    for level in levels(declarator) {
        attributes.add(&level.extensions);
        for step in &level.derived {
            let DerivedDeclarator::Pointer(list) = &step.node else { continue };
            for item in list {
                if let PointerQualifier::Extension(extensions) = &item.node {
                    attributes.add(extensions);
                }
            }
        }
    }
    attributes
}

/// A declarator, and those in parentheses within it.
fn levels(whole: Option<&Node<Declarator>>) -> impl Iterator<Item = &Declarator> {
    std::iter::successors(whole.map(|it| &it.node), |level| match &level.kind.node {
        DeclaratorKind::Declarator(inner) => Some(&inner.node),
        _ => None,
    })
}

/// The steps of one level of a declarator, in the order in which they apply.
fn steps(declarator: &Declarator) -> impl Iterator<Item = &DerivedDeclarator> {
    let all = declarator.derived.iter().map(|step| &step.node);
    let is_prefix = |step: &&DerivedDeclarator| {
        matches!(step, DerivedDeclarator::Pointer(_) | DerivedDeclarator::Block(_))
    };
    all.clone().filter(is_prefix).chain(all.rev().filter(move |step| !is_prefix(step)))
}

impl<'a> Lowerer<'a> {
    pub fn type_name(&mut self, name: &'a Node<TypeName>) -> Result<CType> {
        let specifiers = Specifiers::of_type(&name.node.specifiers);
        let base = self.base_type(&specifiers)?;
        Ok(self.declarator(&specifiers, base, name.node.declarator.as_ref())?.ty)
    }

    /// It evaluates the lengths of variable arrays.
    pub fn declarator(
        &mut self,
        specifiers: &Specifiers<'a>,
        mut ty: CType,
        declarator: Option<&'a Node<Declarator>>,
    ) -> Result<Declared<'a>> {
        let attributes = attributes_of(specifiers, declarator);
        attributes.refuse_unmodelled()?;
        ty = self.resized(ty, &attributes)?;
        for step in levels(declarator).flat_map(steps) {
            ty = match step {
                DerivedDeclarator::Pointer(list) | DerivedDeclarator::Block(list) => {
                    let mut qualifiers = Qualifiers::default();
                    for item in list {
                        if let PointerQualifier::TypeQualifier(it) = &item.node {
                            qualifiers.add(&it.node);
                        }
                    }
                    ty.pointer().qualified(qualifiers)
                }
                DerivedDeclarator::Array(array) => ty.array(self.array_length(&array.node.size)?),
                DerivedDeclarator::KRFunction(_) => CType::function(ty.decayed(), None),
                DerivedDeclarator::Function(it) => {
                    let params =
                        self.parameter_types(|this, bind| this.prototype(&it.node, bind))?;
                    CType::function(ty.decayed(), Some(params))
                }
            };
        }
        let name = declarator.and_then(identifier).map(|name| name.name());
        Ok(Declared { name, ty, attributes })
    }

    fn array_length(&mut self, size: &'a ArraySize) -> Result<Length> {
        use ArraySize::{StaticExpression, VariableExpression};
        let (VariableExpression(length) | StaticExpression(length)) = size else {
            return Ok(Length::Unknown);
        };
        match self.try_constant(length)?.map(u64::try_from) {
            Some(Ok(length)) => Ok(Length::Fixed(length)),
            Some(Err(_)) => invalid("the length of an array cannot be negative"),
            None if self.at_file_scope() => invalid("the length of this array must be a constant"),
            None if self.is_unevaluated() => Ok(Length::Variable(self.dummy.get())),
            None => {
                let length = self.operand_as(length, self.target.size_t())?;
                Ok(Length::Variable(self.b().save("length", length).get()))
            }
        }
    }

    /// The types of the parameters that `read` goes through.
    pub fn parameter_types(
        &mut self,
        read: impl FnOnce(&mut Self, &mut Binder<'_, 'a>) -> Result<()>,
    ) -> Result<Vec<CType>> {
        let mut types = Vec::new();
        let mut note = |this: &mut Self, Declared { name, ty, .. }| {
            if let Some(name) = name {
                let location = this.dummy_address();
                this.bind(name, Entity::Local(ty.clone(), Location::Memory(location)));
            }
            types.push(ty);
            Ok(())
        };
        self.unevaluated(|this| this.scoped(|this| read(this, &mut note)))?;
        Ok(types)
    }

    pub fn definition_parameters(
        &mut self,
        function: &'a FunctionDefinition,
        bind: &mut Binder<'_, 'a>,
    ) -> Result<()> {
        // The step that is applied last says what the name is.
        match levels(Some(&function.declarator)).flat_map(steps).last() {
            Some(DerivedDeclarator::Function(it)) => self.prototype(&it.node, bind),
            Some(DerivedDeclarator::KRFunction(names)) => names.iter().try_for_each(|name| {
                let ty = self.old_style_parameter(name.name(), &function.declarations)?;
                bind(self, Declared { name: Some(name.name()), ty, ..Declared::default() })
            }),
            _ => invalid("only a function can have a body"),
        }
    }

    fn prototype(&mut self, it: &'a FunctionDeclarator, bind: &mut Binder<'_, 'a>) -> Result<()> {
        for Node { node: parameter, .. } in &it.parameters {
            let mut specifiers = Specifiers::of_declaration(&parameter.specifiers);
            specifiers.attributes.add(&parameter.extensions);
            let base = self.base_type(&specifiers)?;
            let declared = self.declarator(&specifiers, base, parameter.declarator.as_ref())?;
            if !declared.ty.is_void() {
                bind(self, Declared { ty: adjusted(declared.ty), ..declared })?;
            }
        }
        if it.ellipsis == Ellipsis::Some {
            bind(self, ellipsis())?;
        }
        Ok(())
    }

    fn old_style_parameter(&mut self, name: &str, list: &'a [Node<Declaration>]) -> Result<CType> {
        for Node { node: declaration, .. } in list {
            let mut declarators = declaration.declarators.iter().map(|it| &it.node.declarator);
            let own = declarators.find(|it| identifier(it).is_some_and(|it| it.name() == name));
            if own.is_some() {
                let specifiers = Specifiers::of_declaration(&declaration.specifiers);
                let base = self.base_type(&specifiers)?;
                return Ok(adjusted(self.declarator(&specifiers, base, own)?.ty));
            }
        }
        Ok(Int::INT.into())
    }
}

/// A parameter that is declared as an array or a function is a pointer.
fn adjusted(ty: CType) -> CType {
    if matches!(ty.kind, Kind::Array(..) | Kind::Function(_)) { ty.decayed() } else { ty }
}
