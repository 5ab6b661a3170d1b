//! How a caller follows and interrupts a run.

use seqc_engine::Event;

use crate::Diagnostics;

/// Hears what happens during a run. Its methods may be called from other threads.
pub trait Observer: Sync {
    /// Warnings about the input.
    fn warn(&self, _warnings: &Diagnostics) {}

    /// A choice that seqc made for the user.
    fn note(&self, _note: &str) {}

    /// One line of what [`Options::stats`](crate::Options::stats) asks for.
    fn stats(&self, _line: &str) {}

    /// What is being searched now.
    fn progress(&self, _bounds: &str) {}

    /// The IR after a pass that [`Options::print_after`](crate::Options::print_after) names.
    fn ir(&self, _pass: &str, _text: &str) {}

    /// Polled often. Once it is true, the run ends its processes, removes its files and returns.
    fn interrupted(&self) -> bool {
        false
    }
}

/// The observer that ignores everything.
#[derive(Clone, Copy, Debug)]
pub struct Silent;

impl Observer for Silent {}

/// A caller's observer, as the engine takes it.
pub struct Relay<'a>(pub &'a dyn Observer);

impl seqc_engine::Observer for Relay<'_> {
    fn on_event(&self, event: Event) {
        match event {
            Event::Warnings(warnings) => self.0.warn(&warnings.into()),
            Event::Note(note) => self.0.note(&note),
            Event::Stats(line) => self.0.stats(&line),
            Event::Progress(bounds) => self.0.progress(&bounds),
            Event::Ir(pass, text) => self.0.ir(pass, &text),
        }
    }

    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}
