//! A message about the user's input, as plain data.

use crate::Span;

/// Whether a diagnostic stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input cannot be used.
    Error,
    /// The input probably does not mean what its author thinks.
    Warning,
}

/// A message, the places that it is about, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the run.
    pub severity: Severity,
    /// The cause, in the user's words: lower case, with no full stop.
    pub message: String,
    /// Places, each with a remark that may be empty. The first is the main one.
    pub labels: Vec<(Span, String)>,
    /// What the user can do.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic { severity: Severity::Error, message, labels: Vec::new(), help: None }
    }

    /// A warning with no place yet.
    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    /// Adds a place, if there is one.
    pub fn at(self, span: impl Into<Option<Span>>) -> Diagnostic {
        self.label(span, "")
    }

    /// Adds a place with a remark, if there is one.
    pub fn label(mut self, span: impl Into<Option<Span>>, remark: impl Into<String>) -> Diagnostic {
        self.labels.extend(span.into().map(|span| (span, remark.into())));
        self
    }

    /// Says what the user can do.
    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}
