//! The declarations of a file, by name.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use seqc_ir::{Diagnostic, Span};

use super::axioms::{Definitions, definitions};
use crate::Name;
use crate::boogie::ast::*;
use crate::errors::{Errors, Fallible};

type Table<'a, T> = IndexMap<&'a str, &'a T>;

pub struct Index<'a> {
    pub types: Table<'a, TypeDecl<'a>>,
    pub variables: Table<'a, Variable<'a>>,
    pub constants: Table<'a, Constant<'a>>,
    pub functions: Table<'a, Function<'a>>,
    pub procedures: Table<'a, Procedure<'a>>,
    pub implementations: Table<'a, Implementation<'a>>,
    /// The constants and functions that can be written out.
    pub definitions: Definitions<'a>,
    /// The names that any statement or bodiless procedure writes, whatever the `modifies` clauses of the rest say.
    pub modified: FxHashSet<&'a str>,
}

impl<'a> Index<'a> {
    pub fn of(file: &'a File<'a>, errors: &mut Errors) -> Fallible<Index<'a>> {
        let bodies = &file.implementations;
        let mut index = Index {
            types: table(&file.types, |it| it.name, "declared", errors),
            variables: table(&file.globals, |it| it.name, "declared", errors),
            constants: table(&file.constants, |it| it.variable.name, "declared", errors),
            functions: table(&file.functions, |it| it.name, "declared", errors),
            procedures: table(&file.procedures, |it| it.signature.name, "declared", errors),
            implementations: table(bodies, |it| it.signature.name, "implemented", errors),
            definitions: IndexMap::new(),
            modified: FxHashSet::default(),
        };
        index.definitions = definitions(file, &index);
        let bodiless =
            index.procedures.iter().filter(|it| !index.implementations.contains_key(it.0));
        index.modified.extend(bodiless.flat_map(|(_, it)| &it.modifies).map(|name| name.text));
        for implementation in bodies {
            walk(&implementation.body, &mut |stmt| match &stmt.kind {
                StmtKind::Assign(targets, _) => {
                    index.modified.extend(targets.iter().map(|it| it.name.text))
                }
                StmtKind::Havoc(names) | StmtKind::Call(Call { results: names, .. }) => {
                    index.modified.extend(names.iter().map(|name| name.text));
                }
                _ => {}
            });
        }
        errors.none().map(|()| index)
    }

    /// For a key of [`Lowerer::globals`](super::Lowerer::globals).
    pub fn declaration_of(&self, key: &str) -> Option<Span> {
        if let Some(function) = key.strip_suffix('(') {
            return Some(self.functions.get(function)?.name.span);
        }
        let constant = || Some(&self.constants.get(key)?.variable);
        Some(self.variables.get(key).copied().or_else(constant)?.name.span)
    }
}

fn table<'a, T>(
    items: &'a [T],
    name_of: impl Fn(&T) -> Name<'a>,
    verb: &str,
    errors: &mut Errors,
) -> Table<'a, T> {
    let mut table = Table::new();
    for item in items {
        let name = name_of(item);
        if let Some(first) = table.insert(name.text, item) {
            let error = Diagnostic::error(format!("{name} is {verb} twice"));
            errors.report(error.at(name.span).label(name_of(first).span, "first here"));
        }
    }
    table
}
