//! Prints what a Boogie source declared, and the uses of its constants and functions.

use pretty::DocAllocator;
use seqc_ir::{Expr, ExprKind, Span, Theory};

use crate::layout::{Doc, Docs, Printer, commas};

/// What the names that seqc makes up start with, and the one that it puts before a name of the source's that does.
const PREFIXES: [&str; 10] =
    ["g_", "l_", "p_", "in_", "L_", "seqc", "bv", "fill.", "boogie_si_", "source_"];
/// The words that only some versions of Boogie reserve.
const KEYWORDS: [&str; 17] = [
    "action", "atomic", "both", "complete", "datatype", "extends", "hide", "is", "left", "measure",
    "par", "pop", "pure", "push", "reveal", "right", "uses",
];

/// The name in the output of one that the theory declares. Most stay as they are.
fn own_name(name: &str) -> String {
    let is_taken =
        PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || KEYWORDS.contains(&name);
    format!("{}{name}", if is_taken { "source_" } else { "" })
}

pub(crate) fn declare(theory: &Theory, out: &mut String) {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"'~#$^_.?`".contains(&byte);
    out.extend((!theory.declarations.is_empty()).then_some('\n'));
    for declaration in &theory.declarations {
        let (mut rest, mut is_in_string) = (declaration.as_str(), false);
        while !rest.is_empty() {
            let word = rest.bytes().take_while(|&byte| is_in_name(byte)).count();
            let token;
            (token, rest) = rest.split_at(rest.ceil_char_boundary(word.max(1)));
            is_in_string ^= token == "\"" && !out.ends_with('\\');
            let is_declared = !is_in_string && !out.ends_with("{:") && theory.names.contains(token);
            out.push_str(&if is_declared { own_name(token) } else { token.to_owned() });
        }
        out.push('\n');
    }
}

impl Printer<'_> {
    /// `expr` as a constant of the theory, or as one of its functions with all arguments, if it is that.
    pub(crate) fn symbol<'a>(&mut self, d: Docs<'a>, mut expr: &Expr) -> Option<Doc<'a>> {
        let mut args = Vec::new();
        while let ExprKind::Select(map, key) = expr.kind() {
            args.push(key);
            expr = map;
        }
        let var = expr.as_var()?;
        let arity =
            self.theory.symbols.get(var).filter(|arity| arity.unwrap_or(0) == args.len())?;
        let name = d.text(own_name(var.name()));
        Some(match arity {
            Some(_) => name + commas(d, args.iter().rev().map(|arg| self.expr(d, arg))).parens(),
            None => name,
        })
    }

    /// What goes before the first of the statements that came from one with attributes.
    pub(crate) fn attributes<'a>(&mut self, d: Docs<'a>, span: Option<Span>) -> Doc<'a> {
        let is_first = span.is_some() && std::mem::replace(&mut self.span, span) != span;
        match span.and_then(|span| self.theory.attributes.get(&span)) {
            Some(attributes) if is_first => {
                d.text(format!("assume {attributes}true;")) + d.hardline()
            }
            _ => d.nil(),
        }
    }
}
