//! The names by which the linker knows a unit's symbols: asm labels, aliases and weak symbols.

use indexmap::{IndexMap, IndexSet};
use lang_c::ast::{Declarator, ExternalDeclaration};
use lang_c::span::Node;
use rustc_hash::FxHashMap;
use seqc_c_syntax::{Directive, Named};
use seqc_ir::{Expr, Span};

use super::declarators::{attributes_of, identifier};
use super::symbols::{Strength, SymbolId};
use super::{Entity, Location, Lowerer, Specifiers};
use crate::failure::Failure;
use crate::types::CType;

/// What glibc puts before a function's name, for the version that follows one standard or another.
const VERSION_PREFIXES: [&str; 5] = ["__isoc99_", "__isoc23_", "__posix_", "__sysv_", "__xpg_"];

/// What any of a unit's declarations and pragmas say of its names, which holds in the whole unit.
#[derive(Default)]
pub struct LinkNames<'a> {
    /// The linker's name, where that is another.
    labels: IndexMap<&'a str, &'a str>,
    weak: IndexSet<&'a str>,
    aliases: IndexMap<&'a str, Alias<'a>>,
}

#[derive(Clone, Copy)]
struct Alias<'a> {
    target: &'a str,
    /// Whether it only refers to a target that may be anywhere, and so defines nothing.
    is_weakref: bool,
    span: Span,
}

impl<'a> Lowerer<'a> {
    /// Must come before the current unit's declarations are read.
    pub fn collect_link_names(&mut self) {
        self.symbols.link_names.push(LinkNames::default());
        let unit = self.units.get(self.frame.unit);
        for (span, directive) in &unit.directives {
            match directive {
                Directive::Weak { name, target } => {
                    let alias = |target| Alias { target, is_weakref: false, span: *span };
                    self.link_names().weak.insert(name);
                    self.link_names()
                        .aliases
                        .extend(target.as_deref().map(|it| (&**name, alias(it))));
                }
                Directive::Rename { name, label } => self.set_label(name, label),
                Directive::Assembly(_) | Directive::LocalSection(_) => {}
            }
        }
        for item in &unit.ast.0 {
            match &item.node {
                ExternalDeclaration::Declaration(Node { node: it, .. }) => {
                    let specifiers = Specifiers::of_declaration(&it.specifiers);
                    for declarator in &it.declarators {
                        self.note_link_name(&specifiers, &declarator.node.declarator);
                    }
                }
                ExternalDeclaration::FunctionDefinition(Node { node: it, .. }) => {
                    self.note_link_name(&Specifiers::of_declaration(&it.specifiers), &it.declarator)
                }
                ExternalDeclaration::StaticAssert(_) => {}
            }
        }
    }

    pub fn note_link_name(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: &'a Node<Declarator>,
    ) {
        let attributes = attributes_of(specifiers, Some(declarator));
        let Some(name) = identifier(declarator).filter(|_| !attributes.is_empty()) else { return };
        let (name, span, is_weakref) =
            (name.name(), self.span(name.span), attributes.has("weakref"));
        if let Some(label) = attributes.label {
            self.set_label(name, label);
        }
        if is_weakref || attributes.has("weak") {
            self.link_names().weak.insert(name);
        }
        if let Some(target) = attributes.text("weakref").or(attributes.text("alias")) {
            self.link_names().aliases.insert(name, Alias { target, is_weakref, span });
        }
    }

    /// Where glibc picks one version of a function, the plain name's model stands for it, unless it has its own.
    fn set_label(&mut self, name: &'a str, label: &'a str) {
        let label = label.trim_start_matches('*');
        let is_version = label.replacen("64", "", 1) == name
            || VERSION_PREFIXES.iter().any(|prefix| label.strip_prefix(prefix) == Some(name));
        // glibc's second name for `__sigsetjmp` has a cheaper model of its own.
        let is_same = label == name || name == "__sigsetjmp_cancel";
        if !is_same && (!is_version || self.units.defines_function(label, true)) {
            self.link_names().labels.insert(name, label);
        }
    }

    fn link_names(&mut self) -> &mut LinkNames<'a> {
        let file = self.file();
        &mut self.symbols.link_names[file]
    }

    /// The linker's name for `name` in the current unit.
    pub fn link_name(&self, name: &'a str) -> &'a str {
        self.symbols.link_names[self.file()].labels.get(name).copied().unwrap_or(name)
    }

    pub fn is_weak(&self, name: &str) -> bool {
        self.symbols.link_names[self.file()].weak.contains(name)
    }

    /// Makes each alias the symbol that it stands for, once all the user's units are read.
    pub fn resolve_aliases(&mut self) {
        let mut forwards = FxHashMap::default();
        for unit in 0..self.units.library() {
            self.frame = self.file_frame(unit, None);
            self.resolve_labels();
            for (name, alias) in self.link_names().aliases.clone() {
                let (id, _) = self.link(name, false, CType::void());
                let own = self.symbols[id].definition.as_ref().map(|it| it.strength);
                if own > Some(Strength::Weak) && self.is_weak(name) {
                    continue;
                }
                match self.aliased(alias) {
                    Some(target) => {
                        forwards.insert(id, target);
                    }
                    None => {
                        let what =
                            format!("an alias of a `{}` that is not this file's", alias.target);
                        self.symbols[id].fault = Some(Failure::unmodelled(what).at(alias.span));
                    }
                }
            }
        }
        let entities = self.units.file_scopes.iter_mut().flat_map(|scope| scope.names.values_mut());
        let bound =
            entities.filter_map(|it| if let Entity::Symbol(_, id) = it { Some(id) } else { None });
        for id in bound.chain(self.symbols.external.values_mut()) {
            // A `weakref` may lead to another unit's alias.
            for _ in 0..2 {
                *id = forwards.get(id).copied().unwrap_or(*id);
            }
        }
    }

    fn resolve_labels(&mut self) {
        for (name, label) in self.link_names().labels.clone() {
            // The assembler takes a name for the unit's own symbol, even if that is `static`.
            for name in [name, label] {
                if self.link_name(name) == label
                    && let Some(own) = self.defined_here(label)
                    && let Some(Entity::Symbol(_, id)) = self.innermost().names.get_mut(name)
                {
                    *id = own;
                }
            }
            // A header's inline version of a function calls the real one by such a name.
            if let Some(&id) = self.symbols.external.get(label) {
                self.symbols[id].definition.take_if(|it| it.strength == Strength::ExternInline);
            }
        }
    }

    fn aliased(&mut self, first: Alias<'a>) -> Option<SymbolId> {
        let aliases = &self.symbols.link_names[self.file()].aliases;
        let chain = std::iter::successors(Some(&first), |alias| aliases.get(alias.target));
        let last = *chain.take(aliases.len()).last()?;
        let own = self.defined_here(last.target);
        if own.is_none() && last.is_weakref {
            return Some(self.symbols.external_named(last.target, CType::void()));
        }
        own
    }

    /// The symbol that the current unit defines, and that the linker calls `label`.
    fn defined_here(&self, label: &'a str) -> Option<SymbolId> {
        let unit = self.frame.unit;
        let labelled = self.symbols.link_names[unit].labels.keys().copied();
        let mut names = labelled.chain([label]).filter(|name| self.link_name(name) == label);
        names.find_map(|name| match self.units.file_scopes[unit].names.get(name)? {
            Entity::Symbol(_, id) if self.symbols[*id].definition.as_ref()?.unit == unit => {
                Some(*id)
            }
            _ => None,
        })
    }

    /// Gives the address null to each weak symbol that nothing defines, once the library is read too.
    pub fn resolve_weak_symbols(&mut self) {
        for unit in 0..self.units.library() {
            self.frame = self.file_frame(unit, None);
            for name in self.link_names().weak.clone() {
                self.resolve_if_weak(name);
            }
        }
    }

    pub fn resolve_if_weak(&mut self, name: &'a str) {
        if let Some(Entity::Symbol(ty, id)) = self.lookup(name).filter(|_| self.is_weak(name))
            && let symbol = &self.symbols[*id]
            && symbol.definition.is_none()
            && symbol.fault.is_none()
            && !symbol.is_of_system
        {
            let null = Expr::zero(&self.memory.pointer_type());
            self.bind(name, Entity::Local(ty.clone(), Location::Memory(null.into())));
        }
    }
}
