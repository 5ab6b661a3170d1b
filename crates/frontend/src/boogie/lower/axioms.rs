//! What can be told of axioms and functions from their text.

use indexmap::{IndexMap, IndexSet};
use seqc_ir::Span;

use super::index::Index;
use crate::boogie::ast::{Expr, ExprKind, File, Function, Variable};

pub type Definitions<'a> = IndexMap<&'a str, Definition<'a>>;

/// What a constant or function equals.
pub struct Definition<'a> {
    pub params: Vec<&'a str>,
    pub body: &'a Expr<'a>,
    /// The function or axiom that says so.
    pub span: Span,
}

/// The bodies of functions, and the axioms `c == e` and `forall x, y :: f(x, y) == e`, unless they are circular.
pub fn definitions<'a>(file: &'a File<'a>, index: &Index<'a>) -> Definitions<'a> {
    let mut found = IndexMap::new();
    for Function { name, params, body, span, .. } in &file.functions {
        let params = params.iter().map(|param| param.name.text).collect();
        let definition = body.as_ref().map(|body| Definition { params, body, span: *span });
        found.extend(definition.map(|definition| (name.text, definition)));
    }
    let is_open = |name: &str| match index.functions.get(name) {
        Some(function) => builtin_name(function).is_none(),
        None => index.constants.contains_key(name),
    };
    let defining = file.axioms.iter().filter_map(|axiom| as_definition(&axiom.claim, axiom.span));
    for (name, definition) in defining.filter(|it| is_open(it.0)) {
        found.entry(name).or_insert(definition);
    }
    let is_circular =
        |(name, it): &(&&str, &Definition)| mentioned(it.body, &found).contains(*name);
    let circular: IndexSet<&str> =
        found.iter().filter(is_circular).map(|(name, _)| *name).collect();
    found.retain(|name, _| !circular.contains(name));
    found
}

fn as_definition<'a>(claim: &'a Expr<'a>, span: Span) -> Option<(&'a str, Definition<'a>)> {
    let (bound, equation): (&[Variable], _) = match &claim.kind {
        ExprKind::Binder("forall", bound) => (bound, &claim.operands[0]),
        _ => (&[], claim),
    };
    let (ExprKind::Operator(op), [left, body]) = (&equation.kind, &equation.operands[..]) else {
        return None;
    };
    let is_bound = |name: &str| bound.iter().any(|variable| variable.name.text == name);
    let as_param = |arg: &Expr<'a>| {
        arg.name().filter(|name| matches!(arg.kind, ExprKind::Name(_)) && is_bound(name))
    };
    let params: IndexSet<&str> = left.operands.iter().map(as_param).collect::<Option<_>>()?;
    let is_general = params.len() == left.operands.len() && params.len() == bound.len();
    let definition = Definition { params: params.into_iter().collect(), body, span };
    (is_general && matches!(op.text, "==" | "<==>")).then_some((left.name()?, definition))
}

/// The names in `expr`, and in the definitions of those. Some may be bound variables.
pub fn mentioned<'a>(expr: &Expr<'a>, definitions: &Definitions<'a>) -> IndexSet<&'a str> {
    let mut names: IndexSet<&str> = expr.parts().filter_map(Expr::name).collect();
    let mut next = 0;
    while let Some(name) = names.get_index(next) {
        if let Some(Definition { params, body, .. }) = definitions.get(name) {
            let is_param = |part: &Expr| matches!(part.kind, ExprKind::Name(name) if params.contains(&name.text));
            names.extend(body.parts().filter(|part| !is_param(part)).filter_map(Expr::name));
        }
        next += 1;
    }
    names
}

/// The solver's operation that a function stands for.
pub fn builtin_name<'a>(function: &Function<'a>) -> Option<&'a str> {
    let attribute = function.attributes.get("bvbuiltin").or(function.attributes.get("builtin"))?;
    Some(attribute.args.first()?.trim_matches('"'))
}

/// The bound variables that are compared as they are. Only through one of those can a formula limit its type to
/// finitely many values (Claessen, Lillieström and Smallbone, CADE 2011).
pub fn naked_variables<'e, 'a>(expr: &'e Expr<'a>) -> impl Iterator<Item = &'e Variable<'a>> {
    let bindings = expr.parts().flat_map(|part| match &part.kind {
        ExprKind::Binder(_, bound) => bound.iter().map(|variable| (variable, part)).collect(),
        _ => Vec::new(),
    });
    bindings.filter_map(|(variable, scope)| {
        let is_it = |side: &Expr| matches!(side.kind, ExprKind::Name(name) if name.text == variable.name.text);
        let compares = |part: &Expr| matches!(part.kind, ExprKind::Operator(op) if matches!(op.text, "==" | "!="));
        scope.parts().any(|part| compares(part) && part.operands.iter().any(is_it)).then_some(variable)
    })
}
