//! Writes the tokens in a spelling that `lang-c` accepts.

use std::ops::Range;

use seqc_ir::checkpoint;

use crate::attributes::{self, Attribute};
use crate::brackets::Code;
use crate::lex::{Kind, with_standard_escapes};
use crate::prune::Outline;
use crate::{OMITTED_OPERAND, computed_gotos, keywords, names};

/// Makes the parser take these for the names of types.
const PRELUDE: &str = "typedef int __auto_type, __int128_t, __uint128_t; ";

/// Where each piece of the respelt text starts, and the token that it stands for.
pub struct TokenMap(Vec<(usize, usize)>);

impl TokenMap {
    pub fn token_at(&self, offset: usize) -> usize {
        let after = self.0.partition_point(|&(start, _)| start <= offset);
        self.0.get(after.saturating_sub(1)).map_or(0, |&(_, token)| token)
    }

    /// The first and last token of a node. The parser's spans may start and end with the space after a piece.
    pub fn tokens(&self, span: lang_c::span::Span) -> (usize, usize) {
        let last = self.token_at(span.end.saturating_sub(1));
        let first = self.token_at(span.start.saturating_add(1));
        (first.min(last), last)
    }

    /// Whether a declaration is the program's own.
    pub fn is_written(&self, span: lang_c::span::Span) -> bool {
        span.end > PRELUDE.len()
    }
}

pub fn respell(code: &Code, outline: &Outline, packing: &[(usize, u32)]) -> (String, TokenMap) {
    let (text, map, local_labels) = (PRELUDE.to_owned(), Vec::new(), Vec::new());
    let mut writer =
        Writer { code, outline, packing, declaration: 0..0, text, map, local_labels, depth: 0 };
    for declaration in &outline.declarations {
        let first = declaration.clone().find(|&at| !keywords::is_modifier(code.at(at)));
        if first.is_some_and(|name| has_implicit_int(code, outline, name)) {
            writer.put(declaration.start, "int");
        }
        writer.declaration = declaration.clone();
        writer.all(declaration.clone());
    }
    (writer.text, TokenMap(writer.map))
}

/// Whether this is the name of a function that is defined with no result type, as in `main() {}`.
fn has_implicit_int(code: &Code, outline: &Outline, name: usize) -> bool {
    code.is_name(name)
        && code.at(name + 1) == "("
        && code.at(code.partner(name + 1) + 1) != "("
        && !outline.typedef_words.contains(code.at(name))
}

struct Writer<'a> {
    code: &'a Code<'a>,
    outline: &'a Outline<'a>,
    packing: &'a [(usize, u32)],
    /// The one that is being written.
    declaration: Range<usize>,
    text: String,
    map: Vec<(usize, usize)>,
    /// The tokens that declare the labels which `__label__` has put in scope.
    local_labels: Vec<usize>,
    /// How many braces are open.
    depth: usize,
}

impl Writer<'_> {
    fn put(&mut self, token: usize, text: &str) {
        checkpoint();
        self.map.push((self.text.len(), token));
        self.text.push_str(text);
        self.text.push(' ');
    }

    fn all(&mut self, tokens: Range<usize>) {
        let mut at = tokens.start;
        while at < tokens.end {
            at = self.construct(at);
        }
    }

    /// Writes what starts at `at`, and returns the token after it.
    fn construct(&mut self, at: usize) -> usize {
        let code = self.code;
        if let Some(after) = code.after_attribute(at) {
            self.attributes(at..after, None);
            return after;
        }
        let (text, next) = (code.at(at), code.at(at + 1));
        match code.tokens[at].kind {
            Kind::Word => return self.word(at),
            Kind::Character => {
                let unprefixed = text.trim_start_matches(['L', 'u', 'U', '8']);
                self.put(at, &with_standard_escapes(unprefixed));
            }
            Kind::String => self.put(at, &with_standard_escapes(text)),
            _ if text == "{" => return self.braces(at),
            _ if text == "&&"
                && computed_gotos::takes_address(
                    code,
                    self.outline,
                    self.declaration.clone(),
                    at,
                ) =>
            {
                self.put(at, &format!("{} (", computed_gotos::ADDRESS));
                self.put(at + 1, &format!("\"{}\" )", self.label(at + 1)));
                return at + 2;
            }
            _ => self.put(at, text),
        }
        if text == "?" && next == ":" {
            self.put(at, OMITTED_OPERAND);
        } else if text == ":" && self.needs_statement(at + 1) {
            self.put(at, ";");
        }
        at + 1
    }

    /// Whether what follows a colon is no statement, though the colon can only be a label's.
    fn needs_statement(&self, at: usize) -> bool {
        let (code, at) = (self.code, self.code.skip_attributes(at));
        code.at(at) == "}"
            || keywords::starts_declaration(code.at(at))
            || (code.is_name(at) && code.is_name(at + 1))
    }

    fn braces(&mut self, open: usize) -> usize {
        let (code, close, labels) = (self.code, self.code.partner(open), self.local_labels.len());
        self.put(open, "{");
        if close == open + 1 && self.starts_compound_literal(open) {
            self.put(open, "0");
        }
        self.depth += 1;
        self.all(open + 1..close);
        self.depth -= 1;
        self.local_labels.truncate(labels);
        self.put(close, code.at(close));
        close + 1
    }

    fn starts_compound_literal(&self, brace: usize) -> bool {
        let code = self.code;
        if code.before(brace) != ")" {
            return false;
        }
        let before = code.before(code.partner(brace - 1));
        match self.depth {
            0 => matches!(before, "=" | "&"),
            _ => !matches!(before, "if" | "while" | "for" | "switch"),
        }
    }

    fn word(&mut self, at: usize) -> usize {
        let code = self.code;
        let (word, next) = (code.at(at), code.at(at + 1));
        let is_beside = |other| code.before(at) == other || next == other;
        match word {
            "__extension__" | "_Nullable" | "_Nonnull" | "_Null_unspecified" => {}
            "__thread" => self.put(at, "_Thread_local"),
            "__const__" => self.put(at, "const"),
            "__float80" => self.put(at, "long double"),
            "__float128" => self.put(at, "_Float128"),
            "__fp16" | "__bf16" => self.put(at, "_Float16"),
            "__int128" if is_beside("unsigned") => self.put(at, "__uint128_t"),
            "__int128" => self.put(at, "__int128_t"),
            "unsigned" | "signed" | "__signed" | "__signed__" if is_beside("__int128") => {}
            "__label__" if code.is_name(at + 1) => {
                let in_list = |&name: &usize| code.is_name(name) || code.at(name) == ",";
                let end = at + 1 + (at + 1..).take_while(in_list).count();
                self.local_labels.extend(at + 1..end);
                return end;
            }
            // The parser reads `typeof(T)` as an expression, but tells types apart in `sizeof`. The extra
            // parentheses make it remember the result when it backtracks.
            _ if keywords::is_typeof(word) && next == "(" => {
                return self.wrapped(at, "__typeof ( ( sizeof", ") )");
            }
            _ if keywords::is_alignof(word) && next == "(" => {
                return self.wrapped(at, "_Alignof ( __typeof ( ( sizeof", ") ) )");
            }
            // The parser takes no `_Alignas` on a member.
            "_Alignas" if next == "(" => {
                return self.wrapped(at, "__attribute__ (( alignas ( sizeof", ") ))");
            }
            "goto" if next == "*" => return self.computed_goto(at),
            "__builtin_types_compatible_p" if next == "(" => return self.type_arguments(at),
            "_Static_assert" if next == "(" => return self.static_assertion(at),
            _ if keywords::is_asm(word) => return self.asm(at),
            _ if keywords::is_tag(word) => return self.tag(at),
            _ => self.name(at),
        }
        at + 1
    }

    fn name(&mut self, at: usize) {
        let (code, word) = (self.code, self.code.at(at));
        let is_label = code.before(at) == "goto"
            || (code.at(at + 1) == ":"
                && matches!(code.before(at), ";" | "{" | "}" | ":" | ")" | "else"));
        self.put(at, &if is_label { self.label(at).into() } else { names::encode(word) });
    }

    /// The spelling of the label at `at`. Each that `__label__` declares has its own.
    fn label(&self, at: usize) -> String {
        let word = self.code.at(at);
        let local = self.local_labels.iter().rfind(|&&label| self.code.at(label) == word);
        local.map_or_else(|| names::encode(word).into(), |label| format!("__seqc_label_{label}"))
    }

    fn computed_goto(&mut self, at: usize) -> usize {
        let (code, rest) = (self.code, at + 2..self.declaration.end);
        let end = code.outermost(rest).find(|&end| matches!(code.at(end), ";" | "}" | ")" | "]"));
        let end = end.unwrap_or(at + 2);
        self.put(at, &format!("{} ( (", computed_gotos::GOTO));
        self.all(at + 2..end);
        self.put(end - 1, ") )");
        end
    }

    /// Writes the parentheses after the keyword at `at`, with other text around them.
    fn wrapped(&mut self, at: usize, before: &str, after: &str) -> usize {
        let close = self.code.partner(at + 1);
        self.put(at, before);
        self.all(at + 1..close + 1);
        self.put(close, after);
        close + 1
    }

    fn type_arguments(&mut self, at: usize) -> usize {
        let (code, close) = (self.code, self.code.partner(at + 1));
        self.put(at, code.at(at));
        self.put(at + 1, "( sizeof (");
        let mut start = at + 2;
        for comma in code.outermost(start..close).filter(|&comma| code.at(comma) == ",") {
            self.all(start..comma);
            self.put(comma, ") , sizeof (");
            start = comma + 1;
        }
        self.all(start..close);
        self.put(close, ") )");
        close + 1
    }

    fn static_assertion(&mut self, at: usize) -> usize {
        let (code, close) = (self.code, self.code.partner(at + 1));
        self.put(at, code.at(at));
        self.all(at + 1..close);
        if !code.outermost(at + 2..close).any(|comma| code.at(comma) == ",") {
            self.put(close, ", \"\"");
        }
        close
    }

    /// Writes inline assembly with no qualifier but `volatile`, and without the labels of `asm goto`.
    fn asm(&mut self, at: usize) -> usize {
        let code = self.code;
        let is_qualifier =
            |&at: &usize| keywords::is_modifier(code.at(at)) || code.at(at) == "goto";
        let open = at + 1 + (at + 1..).take_while(is_qualifier).count();
        if code.at(open) != "(" {
            self.name(at);
            return at + 1;
        }
        let close = code.partner(open);
        let labels = code.outermost(open + 1..close).filter(|&colon| code.at(colon) == ":").nth(3);
        let is_volatile = (at..open).any(|word| code.at(word).contains("volatile"));
        self.put(
            at,
            if is_volatile && code.outermost(open + 1..close).any(|it| code.at(it) == ":") {
                "__asm__ volatile"
            } else {
                "__asm__"
            },
        );
        self.all(open..labels.unwrap_or(close));
        close
    }

    /// Writes a struct, union or enum with its attributes last, the only place where the parser takes them.
    fn tag(&mut self, at: usize) -> usize {
        let (code, name) = (self.code, self.code.skip_attributes(at + 1));
        self.put(at, code.at(at));
        let Some(open) = code.tag_body(at) else { return name };
        let close = code.partner(open);
        self.all(name..close + 1);
        let mut attribute = at + 1;
        while let Some(after) = code.after_attribute(attribute) {
            self.attributes(attribute..after, Some(close));
            attribute = after;
        }
        let pragmas = &self.packing[..self.packing.partition_point(|&(from, _)| from <= close)];
        match pragmas.last().filter(|_| code.at(at) != "enum") {
            None | Some((_, 0)) => {}
            Some((_, 1)) => self.put(close, "__attribute__((packed))"),
            Some((_, n)) => self.put(close, &format!("__attribute__((pragma_pack({n})))")),
        }
        close + 1
    }

    /// Writes what matters of one `__attribute__((..))` or `[[..]]`, which may have been moved to a token.
    fn attributes(&mut self, tokens: Range<usize>, moved_to: Option<usize>) {
        for attribute in attributes::items(self.code, tokens.clone()) {
            let start = moved_to.unwrap_or(tokens.start);
            match attribute {
                Attribute::Meaningful(name, arguments) => {
                    self.put(start, &format!("__attribute__(({name}"));
                    self.all(arguments);
                }
                Attribute::Unmodelled(name) => self.put(
                    start,
                    &format!("__attribute__((unmodelled(\"{}\")", name.replace(['"', '\\'], "")),
                ),
            }
            self.put(moved_to.unwrap_or(tokens.end - 1), "))");
        }
    }
}
