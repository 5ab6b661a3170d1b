//! Splits a file into declarations, and drops those that nothing can use: most of a system header.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::checkpoint;

use crate::attributes::{self, Attribute};
use crate::brackets::Code;
use crate::lex::Kind;
use crate::pragmas::Pragmas;
use crate::{Directive, keywords};

#[derive(Default)]
pub struct Outline<'a> {
    /// The tokens of each declaration that is kept.
    pub declarations: Vec<Range<usize>>,
    /// The opening brace of each function that is kept.
    pub bodies: Vec<usize>,
    /// The tokens of each `asm` at file scope.
    pub assembly: Vec<Range<usize>>,
    /// The arguments of each attribute `section` within a function.
    pub local_sections: Vec<Range<usize>>,
    /// Whether glibc's headers were read as under `-fexceptions`.
    pub has_exceptions: bool,
    /// Every word that occurs in a `typedef`, so all names of types.
    pub typedef_words: FxHashSet<&'a str>,
}

/// `pragmas` may mention a function too.
pub fn outline<'a>(code: &Code<'a>, pragmas: &Pragmas) -> Outline<'a> {
    let mut outline = Outline::default();
    let mut occurrences = FxHashMap::<&str, usize>::default();
    let mut typedef_end = 0;
    for (index, token) in code.tokens.iter().enumerate() {
        checkpoint();
        if token.text == "typedef" && index >= typedef_end {
            let mut rest = code.outermost(index..code.tokens.len());
            typedef_end = rest.find(|&at| code.at(at) == ";").unwrap_or(code.tokens.len());
        }
        if token.kind == Kind::Word && index < typedef_end {
            outline.typedef_words.insert(token.text);
        }
        // An `alias` attribute mentions a function in a string.
        if matches!(token.kind, Kind::Word | Kind::String) {
            *occurrences.entry(token.text.trim_matches('"')).or_default() += 1;
        }
    }
    for (_, directive) in &pragmas.directives {
        if let Directive::Weak { target: Some(target), .. } = directive {
            *occurrences.entry(target).or_default() += 1;
        }
    }
    outline.has_exceptions = occurrences.contains_key("__pthread_cleanup_routine");
    let mut start = 0;
    while start < code.tokens.len() {
        let (end, body) = declaration(code, start);
        let unused = droppable_function(code, start..body.unwrap_or(end), body.is_some())
            .is_some_and(|name| occurrences[name] == 1);
        // Headers define these types for compilers that lack them.
        let builtin = code.at(start) == "typedef" && code.before(end - 1).starts_with("_Float");
        if keywords::is_asm(code.at(start + usize::from(code.at(start) == "__extension__"))) {
            outline.assembly.push(start..end);
        } else if !(unused || builtin || code.at(start) == ";") {
            outline.declarations.push(start..end);
            outline.bodies.extend(body);
            outline.local_sections.extend(sections(code, body.unwrap_or(end)..end));
        }
        start = end;
    }
    outline
}

/// The arguments of the attributes `section` among `tokens`.
fn sections(code: &Code, tokens: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let lists = tokens.filter_map(|at| Some(at..code.after_attribute(at)?));
    lists.flat_map(|list| attributes::items(code, list)).filter_map(|item| match item {
        Attribute::Meaningful("section", arguments) => Some(arguments),
        _ => None,
    })
}

/// Where the declaration at `start` ends, and where its body starts if it defines a function.
fn declaration(code: &Code, start: usize) -> (usize, Option<usize>) {
    let (mut tag_body, mut initialised) = (None, false);
    for index in code.outermost(start..code.tokens.len()) {
        checkpoint();
        match code.at(index) {
            ";" => return (index + 1, None),
            "=" => initialised = true,
            "{" if !initialised && tag_body != Some(index) => {
                return (code.partner(index) + 1, Some(index));
            }
            word if keywords::is_tag(word) => tag_body = code.tag_body(index),
            _ => {}
        }
    }
    (code.tokens.len(), None)
}

/// The function that `head` declares, if that is all it does and other files cannot tell that it is gone.
fn droppable_function<'a>(code: &Code<'a>, head: Range<usize>, has_body: bool) -> Option<&'a str> {
    let has = |wanted: fn(&str) -> bool| code.outermost(head.clone()).any(|at| wanted(code.at(at)));
    let is_private = match has_body {
        true => has(|word| word == "static") && has(keywords::is_inline),
        false => has(|word| word == "extern") && code.before(head.end) == ";",
    };
    let acts = |at| {
        matches!(code.at(at).trim_matches('_'), "constructor" | "destructor" | "alias" | "ifunc")
    };
    if !is_private || has(|text| matches!(text, "," | "{" | "=")) || head.clone().any(acts) {
        return None;
    }
    let mut names = code.outermost(head).filter(|&at| code.is_name(at) && code.at(at + 1) == "(");
    names.next().filter(|_| names.next().is_none()).map(|at| code.at(at))
}
