//! The linker's table: every function, and every variable of static or thread-local storage.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use lang_c::ast::{FunctionDefinition, Initializer};
use lang_c::span::Node;
use rustc_hash::FxHashMap;
use seqc_ir::{Expr, ProcId, Span};

use super::Syntax;
use super::link_names::LinkNames;
use crate::failure::{Failure, Result, invalid};
use crate::types::{CType, Signature};

/// A call of it is a failed assertion, whatever its body says.
pub const REACH_ERROR: &str = "reach_error";

#[derive(Default)]
pub struct Symbols<'a> {
    all: Vec<Symbol<'a>>,
    /// Those that all units share, by name.
    pub external: FxHashMap<&'a str, SymbolId>,
    /// By the unit and offset of the declarator, so that all inlined copies of a model share them.
    pub static_locals: FxHashMap<(usize, usize), SymbolId>,
    /// One for each unit.
    pub link_names: Vec<LinkNames<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(usize);

/// A function, or a variable of static or thread-local storage.
#[derive(Default)]
pub struct Symbol<'a> {
    pub name: &'a str,
    /// As the user declared it, or else the library.
    pub ty: CType,
    pub is_thread_local: bool,
    pub is_noreturn: bool,
    /// Whether a system header declares it, so that the library has it.
    pub is_of_system: bool,
    pub section: Option<&'a str>,
    /// The priority, if it runs before `main`.
    pub constructor: Option<i128>,
    /// The same, if it runs at exit.
    pub destructor: Option<i128>,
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
    /// Of the name, unless the library defines it.
    pub user_span: Option<Span>,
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

impl<'a> Symbols<'a> {
    pub fn add(&mut self, name: &'a str, ty: CType) -> SymbolId {
        self.all.push(Symbol { name, ty, ..Symbol::default() });
        SymbolId(self.all.len() - 1)
    }

    /// The one that all units share by this name. A new one gets the type.
    pub fn external_named(&mut self, name: &'a str, ty: CType) -> SymbolId {
        let id = self.external.get(name).copied().unwrap_or_else(|| self.add(name, ty));
        self.external.insert(name, id);
        id
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len()).map(SymbolId)
    }
}

impl<'a> Index<SymbolId> for Symbols<'a> {
    type Output = Symbol<'a>;

    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.all[id.0]
    }
}

impl IndexMut<SymbolId> for Symbols<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Self::Output {
        &mut self.all[id.0]
    }
}

impl<'a> Symbol<'a> {
    /// Keeps the strongest definition. Two strong ones make the symbol unusable.
    pub fn define(&mut self, definition: Definition<'a>) {
        let earlier = self.definition.as_ref().map(|earlier| earlier.strength);
        if earlier == Some(Strength::Strong) && definition.strength == Strength::Strong {
            let twice = Failure::invalid(format!("`{}` is defined twice", self.name));
            self.fault = Some(Failure { span: definition.user_span, ..twice });
        }
        if earlier <= Some(definition.strength) {
            self.definition = Some(definition);
        }
    }

    /// Its definition, if it has one. Fails if the symbol cannot be used.
    pub fn resolve(&self) -> Result<Option<Definition<'a>>> {
        self.fault.clone().map_or_else(|| Ok(self.definition.clone()), Err)
    }

    /// Where the user defined it.
    pub fn defined_at(&self) -> Option<Span> {
        self.definition.as_ref()?.user_span
    }

    /// Its unit and body, if it is a function whose body counts.
    pub fn body(&self) -> Option<(usize, &'a FunctionDefinition)> {
        let Definition { unit, content, .. } = *self.definition.as_ref()?;
        let Content::Function(body) = content else { return None };
        (self.name != REACH_ERROR).then_some((unit, body))
    }

    pub fn user_body(&self) -> Option<(usize, &'a FunctionDefinition)> {
        self.defined_at().and(self.body())
    }

    /// The parameters and the result of the function's procedure.
    pub fn signature(&self) -> Result<Rc<Signature>> {
        let ty = self.resolve()?.map_or(self.ty.clone(), |definition| definition.ty);
        let signature = ty.as_function().cloned();
        signature.map_or_else(|| invalid(format!("`{}` is not a function", self.name)), Ok)
    }
}
