//! The user's side of a run: messages and progress on stderr, and Ctrl-C.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::excerpt::printable;
use crate::{Diagnostics, Observer};

pub struct Terminal {
    /// Draws only if stderr is a terminal, and once there is progress to tell.
    progress: ProgressBar,
    /// The signal that asked the run to end, or 0.
    signal: Arc<AtomicUsize>,
}

impl Terminal {
    pub fn new() -> Terminal {
        let style = ProgressStyle::with_template("{spinner} checking {wide_msg} {elapsed}");
        let progress = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        Terminal { progress, signal: Arc::default() }
    }

    /// From now on a signal first lets the run end its processes and remove its files.
    pub fn defer_signals(&self) {
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal_hook::flag::register_usize(signal, self.signal.clone(), signal as usize)
                .expect("these signals can be handled");
        }
    }

    /// Clears the progress line, and dies of the signal if one came.
    pub fn finish(&self) {
        self.progress.finish_and_clear();
        if self.interrupted() {
            _ = signal_hook::low_level::emulate_default_handler(
                self.signal.load(Ordering::Relaxed) as i32,
            );
        }
    }

    /// Prints to stderr, in colour if that is wanted there. If it is closed, nobody is left to tell.
    pub fn say(&self, styled: &str) {
        self.progress.suspend(|| _ = anstream::stderr().write_all(styled.as_bytes()));
    }
}

impl Observer for Terminal {
    fn warn(&self, warnings: &Diagnostics) {
        self.say(warnings.styled());
    }

    fn note(&self, note: &str) {
        self.say(&format!("note: {}\n", printable(note)));
    }

    fn progress(&self, bounds: &str) {
        self.progress.set_message(printable(bounds));
        if self.progress.is_hidden() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.progress.enable_steady_tick(Duration::from_millis(200));
    }

    fn interrupted(&self) -> bool {
        self.signal.load(Ordering::Relaxed) != 0
    }
}
