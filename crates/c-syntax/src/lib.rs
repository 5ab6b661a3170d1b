//! Parses preprocessed C for seqc, and maps it back to the user's files.
//!
//! The `lang-c` crate does the parsing. Its grammar lacks parts of GNU C that real programs use, so it is
//! given the tokens in a spelling that it accepts, which [`Unit::ast`] describes. This crate reads no file,
//! runs no preprocessor, and knows nothing of types or of what a program means.

mod align;
mod attributes;
mod brackets;
mod computed_gotos;
mod dialect;
mod errors;
mod keywords;
mod lex;
mod markers;
mod names;
mod openmp;
mod origins;
mod pragmas;
mod prune;
mod respell;

use lang_c::ast::TranslationUnit;
use lang_c::driver::{Config, parse_preprocessed};
use seqc_ir::{Diagnostic, Sources, Span};

use crate::brackets::Code;
pub use crate::computed_gotos::{as_computed_goto, as_label_address};
pub use crate::dialect::Dialect;
use crate::errors::SyntaxError;
use crate::lex::{Kind, Token};
pub use crate::names::Named;
pub use crate::openmp::{Clause, Construct, Declarations, Section, variable_of};
use crate::respell::TokenMap;

/// The most tokens of one file after preprocessing. The parser cannot be interrupted, and its tree takes some
/// hundred bytes for each.
pub const MAX_TOKENS: usize = 3_000_000;

/// The identifier that stands for the missing operand of `a ?: b`.
pub const OMITTED_OPERAND: &str = "__seqc_omitted";

/// A `<stdatomic.h>` that needs only `_Atomic` and the `__atomic_*` built-ins, whatever the compiler.
pub const STDATOMIC_H: &str = include_str!("../include/stdatomic.h");

/// `<seqc.h>`, which has the macros for permission regions.
pub const SEQC_H: &str = include_str!("../include/seqc.h");

/// What the user is told of C++.
pub const NO_CPP: &str = "seqc does not read C++";

/// What a file tells the assembler or the linker, other than by its declarations.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the variants name their fields")]
pub enum Directive {
    /// `#pragma weak name`, or `#pragma weak name = target`.
    Weak { name: String, target: Option<String> },
    /// `#pragma redefine_extname name label`.
    Rename { name: String, label: String },
    /// The text of an `asm` at file scope.
    Assembly(String),
    /// The argument of an attribute `section` within a function, which counts even if that never runs.
    LocalSection(String),
}

/// One parsed file, with all that it includes.
pub struct Unit {
    /// The syntax tree, without the prototypes and inline functions that nothing mentions. Its spans mean
    /// something only to [`Unit::span`] and [`Unit::text`].
    ///
    /// `__auto_type`, `__int128_t` and `__uint128_t` are type names with no definition. Harmless attributes are
    /// dropped, known ones lose their underscores, and any other is `unmodelled("name")`. A tag's follow its closing brace,
    /// where `#pragma pack(n)` appears as `packed` or `pragma_pack(n)`. `_Alignas(x)` is `alignas(sizeof(x))`.
    /// `typeof(x)` is `typeof(sizeof(x))`, a character constant has its prefix only in [`Unit::text`], and an
    /// identifier is read with [`Named::name`]. For `&&label` and `goto *target`, see [`as_label_address`] and
    /// [`as_computed_goto`].
    pub ast: TranslationUnit,
    /// Each with a place at it or near it.
    pub directives: Vec<(Span, Directive)>,
    /// What `#pragma GCC optimize` has set.
    pub dialect: Dialect,
    /// What `#pragma omp` has declared. For its other directives, see [`Construct`].
    pub openmp: Declarations,
    /// For each token, whether it comes from a system header.
    is_system: Vec<bool>,
    map: TokenMap,
    line: TokenText,
    /// Where each token is in the user's files.
    spans: Vec<Span>,
}

impl Unit {
    /// Where a node is in the user's files. What a macro expanded to is at the macro's invocation.
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        let (first, last) = self.map.tokens(span);
        let (first, last) = (self.spans[first], self.spans[last]);
        if first.file == last.file && first.end <= last.end { first.to(last) } else { first }
    }

    /// Whether a node starts in a system header, as far as line markers tell.
    pub fn is_in_system_header(&self, span: lang_c::span::Span) -> bool {
        self.is_system[self.map.tokens(span).0]
    }

    /// A node's preprocessed text, on one line.
    pub fn text(&self, span: lang_c::span::Span) -> &str {
        self.line.between(self.map.tokens(span))
    }

    /// Each token after preprocessing, with where it is in the user's files.
    pub fn tokens(&self) -> impl Iterator<Item = (&str, Span)> {
        let texts = (0..self.line.ends.len() - 1).map(|at| self.line.between((at, at)));
        texts.zip(self.spans.iter().copied())
    }
}

/// The tokens on one line, with a space wherever the text has anything between two of them.
struct TokenText {
    text: String,
    ends: Vec<u32>,
}

impl TokenText {
    fn new(tokens: &[Token]) -> TokenText {
        let (mut line, mut end) = (TokenText { text: String::new(), ends: vec![0] }, 0);
        for token in tokens {
            if token.start > end {
                line.text.push(' ');
            }
            line.text.push_str(token.text);
            line.ends.push(line.text.len() as u32);
            end = token.end();
        }
        line
    }

    fn between(&self, (first, last): (usize, usize)) -> &str {
        self.text[self.ends[first] as usize..self.ends[last + 1] as usize].trim_start()
    }
}

/// Parses `text`, which is the file `name` after preprocessing; it may still have comments.
///
/// `originals` gives the text of a file that a line marker names. Those that spans lie in are added to
/// `sources`, unless they are there already. Where there is no marker or no original, spans lie in `text`.
pub fn parse(
    name: &str,
    text: &str,
    originals: &dyn Fn(&str) -> Option<String>,
    sources: &mut Sources,
) -> Result<Unit, Diagnostic> {
    // Offsets must be those of the text as `Sources` keeps it.
    let mut normalised = Sources::default();
    let file = normalised.add(name, text);
    let input = normalised.file(file);

    let marked = markers::follow(input.text());
    let tokens = &marked.tokens;
    let mut locate = |needed: &[usize]| origins::locate(input, &marked, needed, originals, sources);
    match parse_tokens(&marked) {
        Ok((ast, map, outline)) => {
            let spans = locate(&outline.bodies);
            let assembly = outline
                .assembly
                .into_iter()
                .map(|at| (at.start, Directive::Assembly(strings(&tokens[at]))));
            let sections = outline
                .local_sections
                .into_iter()
                .map(|at| (at.start, Directive::LocalSection(strings(&tokens[at]))));
            let directives =
                marked.pragmas.directives.iter().cloned().chain(assembly).chain(sections);
            let located = |(at, directive)| Some((*spans.get(at).or(spans.last())?, directive));
            let directives = directives.filter_map(located).collect();
            let mut dialect = marked.pragmas.dialect;
            dialect.has_exceptions |= outline.has_exceptions;
            let is_system = |line: markers::Line| marked.files[line.file].included_at.is_some();
            let is_system = marked.lines.iter().map(|line| line.is_some_and(is_system)).collect();
            Ok(Unit {
                ast,
                directives,
                dialect,
                openmp: marked.pragmas.openmp.located(&spans),
                is_system,
                map,
                line: TokenText::new(tokens),
                spans,
            })
        }
        Err(error) => {
            let SyntaxError { token, diagnostic } = errors::cpp(tokens).unwrap_or(error);
            Err(diagnostic.at(locate(&[token])[token]))
        }
    }
}

/// The text of the string literals among `tokens`.
fn strings(tokens: &[Token]) -> String {
    let strings = tokens.iter().filter(|token| token.kind == Kind::String);
    let text: String = strings.map(|token| token.text.trim_matches('"')).collect();
    text.replace("\\n", "\n").replace("\\t", " ")
}

/// The tree, the way back from its offsets, and what the file consists of.
fn parse_tokens<'a>(
    marked: &'a markers::Preprocessed,
) -> Result<(TranslationUnit, TokenMap, prune::Outline<'a>), SyntaxError> {
    errors::check_tokens(&marked.tokens)?;
    let code = Code::new(&marked.tokens)?;
    let outline = prune::outline(&code, &marked.pragmas);
    let (text, map) = respell::respell(&code, &outline, &marked.pragmas.packing);
    match parse_preprocessed(&Config::with_gcc(), text) {
        Ok(mut parsed) => {
            parsed.unit.0.retain(|declaration| map.is_written(declaration.span));
            Ok((parsed.unit, map, outline))
        }
        Err(error) => {
            Err(errors::explain(&code, &outline, map.token_at(error.offset), &error.expected))
        }
    }
}
