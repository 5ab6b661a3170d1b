//! `&&label` and `goto *target`, which the parser is given as calls.

use std::ops::Range;

use lang_c::ast::Expression;
use lang_c::span::Node;

use crate::brackets::Code;
use crate::prune::Outline;
use crate::{Named, keywords};

pub const ADDRESS: &str = "__seqc_address_of_label";
pub const GOTO: &str = "__seqc_goto";

/// The label, if `expression` is `&&label`.
pub fn as_label_address(expression: &Expression) -> Option<&str> {
    match &argument_of(ADDRESS, expression)?.node {
        Expression::StringLiteral(name) => Some(name.name()),
        _ => None,
    }
}

/// The target, if `expression` stands for `goto *target`.
pub fn as_computed_goto(expression: &Expression) -> Option<&Node<Expression>> {
    argument_of(GOTO, expression)
}

fn argument_of<'a>(function: &str, expression: &'a Expression) -> Option<&'a Node<Expression>> {
    let Expression::Call(call) = expression else { return None };
    let is_wanted =
        matches!(&call.node.callee.node, Expression::Identifier(it) if it.node.name == function);
    call.node.arguments.first().filter(|_| is_wanted)
}

/// Whether the `&&` at `at` takes the address of a label. It is among the tokens of `declaration`.
pub fn takes_address(code: &Code, outline: &Outline, declaration: Range<usize>, at: usize) -> bool {
    if !code.is_name(at + 1) {
        return false;
    }
    match code.before(at) {
        ")" => ends_cast(code, outline, declaration, at - 1),
        "]" | "}" | "++" | "--" => false,
        before => before == "return" || code.is_punctuator(at.wrapping_sub(1)),
    }
}

fn ends_cast(code: &Code, outline: &Outline, declaration: Range<usize>, close: usize) -> bool {
    let open = code.partner(close);
    if code.is_name(open.wrapping_sub(1))
        || code.before(open) == "sizeof"
        || keywords::is_alignof(code.before(open))
    {
        return false;
    }
    // A lone name may also be a variable's, so there has to be such a label too.
    let has_label = || {
        let is_label = |at| code.at(at) == code.at(close + 2) && code.at(at + 1) == ":";
        let jumps = |at| code.at(at) == "goto" && code.at(at + 1) == "*";
        declaration.clone().any(is_label)
            && (code.at(open + 1).ends_with("_t") || declaration.clone().any(jumps))
    };
    code.before(close) == "*"
        || keywords::starts_declaration(code.at(open + 1))
        || (close == open + 2 && outline.typedef_words.contains(code.at(open + 1)) && has_label())
}
