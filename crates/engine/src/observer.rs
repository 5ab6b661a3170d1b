//! What a run tells its caller on the way, and how the caller interrupts it.

use std::sync::Arc;

use seqc_ir::{Diagnostic, Sources};

/// Follows a run.
pub trait Observer: Sync {
    /// Something has happened.
    fn on_event(&self, event: Event);

    /// Polled often. Once it is true, the run ends its processes, removes its files and returns.
    fn interrupted(&self) -> bool;
}

/// Something that happens during a run.
pub enum Event {
    /// Warnings about the input.
    Warnings(Diagnostics),
    /// A choice that seqc made for the user.
    Note(String),
    /// One line of what [`Options::stats`](crate::Options::stats) asks for.
    Stats(String),
    /// What is being searched now.
    Progress(String),
    /// The name of a pass, and the IR after it, for [`Options::print_after`](crate::Options::print_after).
    Ir(&'static str, String),
}

/// Messages about the input or the options.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// The files that their spans are in.
    pub sources: Arc<Sources>,
    /// In the order of the source.
    pub items: Vec<Diagnostic>,
    /// What another program, such as the preprocessor, had to say first.
    pub tool_output: String,
}

impl Diagnostics {
    /// One error, with no place.
    pub fn message(message: impl Into<String>) -> Diagnostics {
        Diagnostics::new(Arc::default(), vec![Diagnostic::error(message)])
    }

    pub(crate) fn new(sources: Arc<Sources>, items: Vec<Diagnostic>) -> Diagnostics {
        Diagnostics { sources, items, tool_output: String::new() }
    }
}

/// An observer that has had the warnings about this input already.
pub struct WithoutWarnings<'a>(pub &'a dyn Observer);

impl Observer for WithoutWarnings<'_> {
    fn on_event(&self, event: Event) {
        if !matches!(event, Event::Warnings(_)) {
            self.0.on_event(event);
        }
    }

    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}
