//! The user's side of a run: messages and progress on stderr, and Ctrl-C.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::excerpt::printable;
use crate::{Diagnostics, Observer};

const ENDING_SIGNALS: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
/// It leaves the cursor at the start of the line. At the end, the echo of Ctrl-C would push the cursor to the
/// next line, and that one would be cleared instead.
const PROGRESS_LINE: &str = "{spinner} checking {wide_msg} {elapsed}\x1b[G";

pub struct Terminal {
    /// Draws only if stderr is a terminal, and once there is progress to tell.
    progress: ProgressBar,
    /// The signal that asked the run to end, or 0.
    signal: Arc<AtomicUsize>,
    handles_signals: AtomicBool,
}

impl Terminal {
    pub fn new() -> Terminal {
        let style = ProgressStyle::with_template(PROGRESS_LINE);
        let progress = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        Terminal { progress, signal: Arc::default(), handles_signals: AtomicBool::new(false) }
    }

    /// From now on a signal first lets the run end its processes and remove its files.
    pub fn defer_signals(&self) {
        self.handles_signals.store(true, Ordering::Relaxed);
        for signal in ENDING_SIGNALS {
            signal_hook::flag::register_usize(signal, self.signal.clone(), signal as usize)
                .expect("these signals can be handled");
        }
    }

    /// Unless signals are deferred, one still ends the process at once, but clears the progress line first.
    fn clear_progress_on_signal(&self) {
        if self.handles_signals.swap(true, Ordering::Relaxed) {
            return;
        }
        let progress = self.progress.clone();
        // Without the thread, the line stays and no more is lost.
        _ = thread::Builder::new().spawn(move || {
            let mut signals = Signals::new(ENDING_SIGNALS).ok()?;
            let signal = signals.forever().next()?;
            progress.suspend(|| emulate_default_handler(signal).ok())
        });
    }

    /// Clears the progress line, and dies of the signal if one came.
    pub fn finish(&self) {
        self.progress.finish_and_clear();
        if self.interrupted() {
            _ = emulate_default_handler(self.signal.load(Ordering::Relaxed) as i32);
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

    fn stats(&self, line: &str) {
        self.say(&format!("stats: {}\n", printable(line)));
    }

    fn progress(&self, bounds: &str) {
        self.progress.set_message(printable(bounds));
        if self.progress.is_hidden() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        if !self.progress.is_hidden() {
            self.clear_progress_on_signal();
        }
        self.progress.enable_steady_tick(Duration::from_millis(200));
    }

    fn interrupted(&self) -> bool {
        self.signal.load(Ordering::Relaxed) != 0
    }
}
