//! Errors and warnings, with the source lines that they are about.

use codespan_reporting::diagnostic::{self, Label, LabelStyle};
use codespan_reporting::term::{self, termcolor::Ansi};
use seqc_engine::Diagnostics;
use seqc_ir::{Diagnostic, Severity, Sources};

use crate::excerpt::{Excerpts, printable};

/// With ANSI colours.
pub fn write(Diagnostics { sources, items, tool_output }: &Diagnostics) -> String {
    let lines = tool_output.lines().map(|line| printable(line) + "\n");
    lines.chain(items.iter().map(|one| render(sources, one, 0))).collect()
}

/// One diagnostic in colour, with `context` lines of source before each of its places.
pub(crate) fn render(sources: &Sources, diagnostic: &Diagnostic, context: usize) -> String {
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
