//! The text of the models.

use itertools::Itertools;
use lang_c::ast::{Declarator, DeclaratorKind, ExternalDeclaration};
use seqc_ir::Sources;

#[path = "../../models/mod.rs"]
mod text;

fn name(declarator: &Declarator) -> &str {
    match &declarator.kind.node {
        DeclaratorKind::Identifier(it) => &it.node.name,
        DeclaratorKind::Declarator(inner) => name(&inner.node),
        DeclaratorKind::Abstract => "",
    }
}

/// The files are one unit, in which a second definition would silently stand for the first.
#[test]
fn no_function_is_defined_twice() {
    let text: String = text::FILES.iter().map(|(_, text)| *text).collect();
    let unit = seqc_c_syntax::parse("models", &text, &|_| None, &mut Sources::default()).unwrap();
    let defined = unit.ast.0.iter().filter_map(|item| match &item.node {
        ExternalDeclaration::FunctionDefinition(it) => Some(name(&it.node.declarator.node)),
        _ => None,
    });
    assert_eq!(defined.duplicates().collect_vec(), [""; 0]);
}
