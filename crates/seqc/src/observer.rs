//! How a caller follows and interrupts a run.

use std::time::{Duration, Instant};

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

    /// Polled often. Once it is true, the run ends its processes, removes its files and returns.
    fn interrupted(&self) -> bool {
        false
    }
}

/// The observer that ignores everything.
#[derive(Clone, Copy, Debug)]
pub struct Silent;

impl Observer for Silent {}

/// An observer that has been told the warnings about this input already.
pub struct Unwarned<'a>(pub &'a dyn Observer);

impl Observer for Unwarned<'_> {
    fn note(&self, note: &str) {
        self.0.note(note);
    }

    fn stats(&self, line: &str) {
        self.0.stats(line);
    }

    fn progress(&self, bounds: &str) {
        self.0.progress(bounds);
    }

    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}

/// Tells work when to give up.
#[derive(Clone, Copy)]
pub struct Clock<'a> {
    pub observer: &'a dyn Observer,
    started: Instant,
    limit: Option<Duration>,
}

impl<'a> Clock<'a> {
    pub fn start(observer: &'a dyn Observer) -> Clock<'a> {
        Clock { observer, started: Instant::now(), limit: None }
    }

    pub fn limited_to(self, limit: Option<Duration>) -> Clock<'a> {
        Clock { limit, ..self }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn is_up(&self) -> bool {
        self.observer.interrupted() || self.limit.is_some_and(|limit| self.elapsed() >= limit)
    }

    pub fn is_half_up(&self) -> bool {
        self.limit.is_some_and(|limit| self.elapsed() >= limit / 2)
    }

    pub fn is_nearly_up(&self) -> bool {
        self.limit.is_some_and(|limit| self.elapsed() >= limit - limit / 10)
    }

    /// Why [`Clock::is_up`].
    pub fn reason(&self) -> String {
        match self.limit {
            Some(limit) if !self.observer.interrupted() => {
                format!("timeout after {} s", limit.as_secs_f64())
            }
            _ => "interrupted".to_owned(),
        }
    }
}
