//! Parses preprocessed C for seqc, and maps it back to the user's files.

use seqc_ir::{Diagnostic, FileId, Sources, Span};

/// The identifier that stands for the missing operand of `a ?: b`.
pub const OMITTED_OPERAND: &str = "__seqc_omitted";

/// One parsed file, with all that it includes.
pub struct Unit {
    /// The syntax tree.
    pub ast: lang_c::ast::TranslationUnit,
    text: String,
    file: FileId,
}

impl Unit {
    /// Where a node is in the user's files.
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        Span::new(self.file, span.start..span.end)
    }

    /// A node's preprocessed text.
    pub fn text(&self, span: lang_c::span::Span) -> &str {
        self.text[span.start..span.end].trim()
    }
}

/// Parses the preprocessed `text` of the file `name`.
pub fn parse(
    name: &str,
    text: &str,
    _originals: &dyn Fn(&str) -> Option<String>,
    sources: &mut Sources,
) -> Result<Unit, Diagnostic> {
    let file = sources.add(name, text);
    let text = sources.file(file).text().to_owned();
    let parsed = lang_c::driver::parse_preprocessed(&lang_c::driver::Config::with_gcc(), text)
        .map_err(|error| Diagnostic::error(error.to_string()))?;
    Ok(Unit { ast: parsed.unit, text: parsed.source, file })
}
