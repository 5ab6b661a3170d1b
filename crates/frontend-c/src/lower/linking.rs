//! Reads the file scopes, and links their functions and variables by name.

use lang_c::ast::{Declarator, ExternalDeclaration, FunctionDefinition, Initializer};
use lang_c::span::Node;
use seqc_ir::{Expr, ProcId, Span};

use super::declarators::{Declared, identifier};
use super::scopes::{Entity, Scope};
use super::specifiers::Specifiers;
use super::{Lowerer, Syntax};
use crate::failure::{Failure, Result, invalid};
use crate::types::CType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(pub usize);

/// A function, or a variable of static or thread-local storage.
pub struct Symbol<'a> {
    pub name: &'a str,
    /// As the user declared it, or else the library.
    pub ty: CType,
    pub is_thread_local: bool,
    pub is_noreturn: bool,
    /// The priority, if it runs before `main`.
    pub constructor: Option<i128>,
    pub is_destructor: bool,
    pub definition: Option<Definition<'a>>,
    /// Why it cannot be used.
    pub fault: Option<Failure>,
    /// The value of an integer that is `const`.
    pub constant: Option<i128>,
    /// These two are set at its first use.
    pub address: Option<Expr>,
    pub proc: Option<ProcId>,
}

#[derive(Clone)]
pub struct Definition<'a> {
    pub unit: usize,
    /// Of the name.
    pub syntax: Syntax,
    /// That of a function always has its parameters.
    pub ty: CType,
    pub strength: Strength,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Function(&'a FunctionDefinition),
    Variable(Option<&'a Node<Initializer>>),
}

/// Of several definitions, the strongest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// A header's faster version of a library function.
    ExternInline,
    Library,
    Weak,
    Inline,
    Tentative,
    Strong,
}

/// Of a constructor that names none.
const LAST_PRIORITY: i128 = 65536;

impl<'a> Lowerer<'a> {
    pub(super) fn read_file_scopes(&mut self) {
        for (index, unit) in self.units.clone().into_iter().enumerate() {
            self.file_scopes.push(Scope::default());
            self.frame = self.file_frame(index, None);
            self.unevaluated(|this| {
                for item in &unit.ast.0 {
                    match &item.node {
                        ExternalDeclaration::Declaration(it) => this.declaration(&it.node),
                        ExternalDeclaration::FunctionDefinition(it) => this.definition(&it.node),
                        ExternalDeclaration::StaticAssert(_) => {}
                    }
                }
            });
        }
    }

    fn definition(&mut self, function: &'a FunctionDefinition) {
        let specifiers = Specifiers::of_declaration(&function.specifiers);
        if let Err(failure) = self.define_function(&specifiers, function) {
            self.poison(&specifiers, &function.declarator, failure);
        }
    }

    fn define_function(
        &mut self,
        specifiers: &Specifiers<'a>,
        function: &'a FunctionDefinition,
    ) -> Result<()> {
        let base = self.base_type(specifiers)?;
        let declared = self.declarator(specifiers, base, Some(&function.declarator))?;
        let (Some(name), Some(signature)) =
            (identifier(&function.declarator), declared.ty.as_function())
        else {
            return invalid("only a function can have a body");
        };
        let params = match &signature.params {
            Some(params) => params.clone(),
            None => {
                self.parameter_types(|this, bind| this.definition_parameters(function, bind))?
            }
        };
        let ty = CType::function(signature.result.clone(), Some(params));
        let strength = match (specifiers.is_inline, specifiers.is_extern) {
            (true, true) => Strength::ExternInline,
            (true, false) => Strength::Inline,
            _ => Strength::Strong,
        };
        let (symbol, _) = self.declare_symbol(&name.node.name, specifiers, &declared)?;
        let (unit, content) = (self.frame.unit, Content::Function(function));
        self.define(
            symbol,
            &declared,
            Definition { unit, syntax: name.span, ty, strength, content },
        );
        Ok(())
    }

    /// Declares a name that has linkage, and defines it if it is a variable at file scope.
    pub(super) fn declare_linked(
        &mut self,
        (name, syntax): (&'a str, Syntax),
        specifiers: &Specifiers<'a>,
        declared: &Declared<'a>,
        initialiser: Option<&'a Node<Initializer>>,
    ) -> Result<()> {
        let (symbol, ty) = self.declare_symbol(name, specifiers, declared)?;
        if ty.as_function().is_none() && (initialiser.is_some() || !specifiers.is_extern) {
            let strength = initialiser.map_or(Strength::Tentative, |_| Strength::Strong);
            let (unit, content) = (self.frame.unit, Content::Variable(initialiser));
            self.define(symbol, declared, Definition { unit, syntax, ty, strength, content });
            self.note_constant(symbol);
        }
        Ok(())
    }

    fn declare_symbol(
        &mut self,
        name: &'a str,
        specifiers: &Specifiers<'a>,
        declared: &Declared<'a>,
    ) -> Result<(SymbolId, CType)> {
        let attributes = &declared.attributes;
        attributes.refuse(&["alias", "weakref", "ifunc"])?;
        let (id, ty) = self.link(name, specifiers.is_static, declared.ty.clone());
        let priority =
            attributes.argument("constructor").map(|it| self.constant(it)).transpose()?;
        let constructor = attributes.has("constructor").then(|| priority.unwrap_or(LAST_PRIORITY));
        let in_model = self.in_model();
        let symbol = &mut self.symbols[id.0];
        if !in_model || symbol.definition.is_none() {
            symbol.is_thread_local |= specifiers.is_thread_local;
        }
        if !in_model {
            symbol.ty = ty.clone().composite(&symbol.ty);
        }
        symbol.is_noreturn |= specifiers.is_noreturn || attributes.has("noreturn");
        symbol.constructor = symbol.constructor.or(constructor);
        symbol.is_destructor |= attributes.has("destructor");
        self.bind(name, Entity::Symbol(ty.clone(), id));
        Ok((id, ty))
    }

    /// The symbol that a declaration of `name` stands for, and all that this unit knows of its type.
    pub(super) fn link(&mut self, name: &'a str, is_static: bool, ty: CType) -> (SymbolId, CType) {
        if let Some(Entity::Symbol(earlier, id)) = self.file_scopes[self.frame.unit].names.get(name)
        {
            return (*id, ty.composite(earlier));
        }
        let known = self.external.get(name).copied().filter(|_| !is_static);
        let id = known.unwrap_or_else(|| self.add_symbol(name, ty.clone()));
        if !is_static {
            self.external.insert(name, id);
        }
        (id, ty)
    }

    pub(super) fn add_symbol(&mut self, name: &'a str, ty: CType) -> SymbolId {
        self.symbols.push(Symbol {
            name,
            ty,
            is_thread_local: false,
            is_noreturn: false,
            constructor: None,
            is_destructor: false,
            definition: None,
            fault: None,
            constant: None,
            address: None,
            proc: None,
        });
        SymbolId(self.symbols.len() - 1)
    }

    fn define(&mut self, id: SymbolId, declared: &Declared<'a>, mut definition: Definition<'a>) {
        if self.in_model() {
            definition.strength = Strength::Library;
        } else if declared.attributes.has("weak") {
            definition.strength = Strength::Weak;
        }
        let earlier = self.symbols[id.0].definition.as_ref().map(|earlier| earlier.strength);
        if earlier == Some(Strength::Strong) && definition.strength == Strength::Strong {
            let twice = format!("`{}` is defined twice", self.symbols[id.0].name);
            self.symbols[id.0].fault =
                Some(Failure::invalid(twice).at(self.span(definition.syntax)));
        }
        if earlier <= Some(definition.strength) {
            self.symbols[id.0].definition = Some(definition);
        }
    }

    /// Makes every use of what `declarator` declares fail.
    pub(super) fn poison(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: &'a Node<Declarator>,
        failure: Failure,
    ) {
        let Some(name) = identifier(declarator) else { return };
        let (name, failure) = (name.node.name.as_str(), failure.at(self.span(name.span)));
        if self.at_file_scope() && !specifiers.is_typedef {
            let (id, _) = self.link(name, specifiers.is_static, CType::void());
            self.symbols[id.0].fault = Some(failure.clone());
        }
        self.bind(name, Entity::Broken(failure));
    }

    /// Its definition, if it has one. Fails if the symbol cannot be used.
    pub(super) fn definition_of(&self, id: SymbolId) -> Result<Option<Definition<'a>>> {
        let symbol = &self.symbols[id.0];
        symbol.fault.clone().map_or_else(|| Ok(symbol.definition.clone()), Err)
    }

    /// Where the user defined it.
    pub(super) fn defined_at(&self, id: SymbolId) -> Option<Span> {
        let definition = self.symbols[id.0].definition.as_ref()?;
        let unit = self.units[definition.unit];
        (!self.is_library(definition.unit)).then(|| unit.span(definition.syntax))
    }
}
