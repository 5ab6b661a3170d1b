//! Collects a run's errors, and words what many of them share.

use std::fmt::Display;

use seqc_ir::Diagnostic;

use crate::Name;
use crate::limits::MAX_ERRORS;

/// Stands for an error that is in [`Errors`] already. Whoever receives it gives up in silence.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

/// A result whose error needs no further report.
pub type Fallible<T> = Result<T, Reported>;

/// The distinct errors so far.
#[derive(Debug, Default)]
pub struct Errors {
    list: Vec<Diagnostic>,
    closed: bool,
}

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Errors {
        Errors { list: vec![error], closed: false }
    }
}

impl Errors {
    /// Adds an error, unless it is known or the list is closed.
    pub fn report(&mut self, error: Diagnostic) -> Reported {
        if self.closed || self.list.contains(&error) {
            return Reported;
        }
        self.closed = self.list.len() == MAX_ERRORS;
        self.list.push(if self.closed {
            Diagnostic::error(format!("there are more errors than these {MAX_ERRORS}"))
        } else {
            error
        });
        Reported
    }

    /// Adds an error after which others would be mere echoes.
    pub fn report_last(&mut self, error: Diagnostic) -> Reported {
        self.report(error);
        self.closed = true;
        Reported
    }

    /// Whether looking for more errors is pointless.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Fails if there is any error.
    pub fn none(&self) -> Fallible<()> {
        if self.list.is_empty() { Ok(()) } else { Err(Reported) }
    }

    /// The errors in the order of the source, and then those without a place.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.list.sort_by_key(|error| (error.labels.is_empty(), error.labels.first().map(|l| l.0)));
        self.list
    }
}

/// The user's text in backticks, cut if it is long.
pub fn quote(text: impl Display) -> String {
    let text = text.to_string();
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("`{}...`", &text[..cut]),
        None => format!("`{text}`"),
    }
}

/// `1 value`, or `2 values`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The error for a name that is none of the `known` ones.
pub fn unknown<'a>(what: &str, name: Name, known: impl Iterator<Item = &'a str>) -> Diagnostic {
    let help = closest(name.text, known).map(|other| format!("did you mean `{other}`?"));
    Diagnostic { help, ..Diagnostic::error(format!("there is no {what} {name}")).at(name.span) }
}

/// The candidate of which `name` is most likely a misspelling.
pub fn closest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 60;
    let (lowercase, tolerance) = (name.to_lowercase(), name.len() / 3);
    candidates
        .filter(|other| other.len() <= LONGEST && other.len().abs_diff(name.len()) <= tolerance)
        .map(|other| (strsim::osa_distance(&lowercase, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, other)| other)
}
