//! The files of the program, and what is known of their text.

use std::rc::Rc;

use lang_c::ast::{ExternalDeclaration, FunctionDefinition};
use rustc_hash::FxHashMap;
use seqc_c_syntax::{Named, Unit};

use super::declarators::identifier;
use super::scopes::Scope;
use crate::name_uses::NameUses;

/// They are numbered: the user's, and then the library.
#[derive(Default)]
pub struct Units<'a> {
    all: Vec<&'a Unit>,
    /// One for each unit.
    pub file_scopes: Vec<Scope<'a>>,
    /// By the unit and offset of the function's body.
    uses: FxHashMap<(usize, usize), Rc<NameUses<'a>>>,
}

impl<'a> Units<'a> {
    pub fn new(user: &'a [Unit], library: &'a Unit) -> Units<'a> {
        let all: Vec<&Unit> = user.iter().chain([library]).collect();
        let file_scopes = all.iter().map(|_| Scope::default()).collect();
        Units { all, file_scopes, ..Units::default() }
    }

    pub fn get(&self, unit: usize) -> &'a Unit {
        self.all[unit]
    }

    pub fn library(&self) -> usize {
        self.all.len() - 1
    }

    pub fn name_uses(&mut self, unit: usize, function: &'a FunctionDefinition) -> Rc<NameUses<'a>> {
        let known = self.uses.entry((unit, function.statement.span.start));
        known.or_insert_with(|| Rc::new(NameUses::of(&function.statement))).clone()
    }

    /// Whether one of the user's units has a body for the function, or else the library, if `or_library`.
    pub fn defines_function(&self, name: &str, or_library: bool) -> bool {
        let units = &self.all[..self.library() + usize::from(or_library)];
        units.iter().flat_map(|unit| &unit.ast.0).any(|item| {
            matches!(&item.node, ExternalDeclaration::FunctionDefinition(it)
                if identifier(&it.node.declarator).is_some_and(|it| it.name() == name))
        })
    }
}
