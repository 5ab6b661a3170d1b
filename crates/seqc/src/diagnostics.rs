//! Errors and warnings, ready to print.

use std::fmt;

use codespan_reporting::diagnostic::{self, Label, LabelStyle};
use codespan_reporting::term::{self, termcolor::Ansi};
use seqc_ir::{Diagnostic, Severity, Sources};

use crate::excerpt::{Excerpts, printable};

/// Messages about the input or the options, each with its source lines. As an error, this is exit status 2.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    styled: String,
}

impl Diagnostics {
    pub(crate) fn new(sources: &Sources, all: impl IntoIterator<Item = Diagnostic>) -> Diagnostics {
        Diagnostics { styled: all.into_iter().map(|one| render(sources, &one, 0)).collect() }
    }

    pub(crate) fn message(message: impl Into<String>) -> Diagnostics {
        Diagnostics::new(&Sources::default(), [Diagnostic::error(message)])
    }

    /// Puts first what another program said.
    pub(crate) fn after_output(self, output: &str) -> Diagnostics {
        let lines = output.lines().map(|line| printable(line) + "\n");
        Diagnostics { styled: lines.chain([self.styled]).collect() }
    }

    /// The text with ANSI colours. [`fmt::Display`] gives it without.
    pub fn styled(&self) -> &str {
        &self.styled
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.styled).fmt(f)
    }
}

impl std::error::Error for Diagnostics {}

/// One diagnostic in colour, with `context` lines of source before each of its places.
pub fn render(sources: &Sources, diagnostic: &Diagnostic, context: usize) -> String {
    let excerpts =
        Excerpts::around(sources, diagnostic.labels.iter().map(|(span, _)| *span), context);
    let styles = [LabelStyle::Primary].into_iter().chain(std::iter::repeat(LabelStyle::Secondary));
    let labels = diagnostic.labels.iter().zip(styles).map(|((span, remark), style)| {
        Label::new(style, span.file, excerpts.bytes_of(*span)).with_message(printable(remark))
    });
    let severity = match diagnostic.severity {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
    };
    let shown = diagnostic::Diagnostic::new(severity)
        .with_message(printable(&diagnostic.message))
        .with_labels_iter(labels)
        .with_notes_iter(diagnostic.help.iter().map(|help| format!("help: {}", printable(help))));

    let config = term::Config { before_label_lines: context, ..term::Config::default() };
    let mut out = Ansi::new(Vec::new());
    term::emit_to_write_style(&mut out, &config, &excerpts, &shown)
        .expect("the excerpts hold every label");
    String::from_utf8_lossy(&out.into_inner()).into_owned()
}
