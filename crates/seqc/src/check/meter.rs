//! Measures work by how often it asks whether to stop. Unlike time, that is the same on every run.

use std::sync::atomic::{AtomicU64, Ordering};

/// Says when to give up.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

#[derive(Default)]
pub struct Meter(AtomicU64);

impl Meter {
    /// `stop`, with each poll counted.
    pub fn counting<'a>(&'a self, stop: Stop<'a>) -> impl Fn() -> bool + Sync + 'a {
        move || {
            self.0.fetch_add(1, Ordering::Relaxed);
            stop()
        }
    }

    pub fn polls(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Stops after this many polls, or when `stop` does.
pub fn within(polls: u64, stop: impl Fn() -> bool + Sync) -> impl Fn() -> bool + Sync {
    let Meter(count) = Meter::default();
    move || count.fetch_add(1, Ordering::Relaxed) >= polls || stop()
}
