//! The user's side of a run: messages and progress on stderr, and Ctrl-C.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use seqc_engine::{Event, Observer};
use seqc_report::{diagnostics, printable};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::flag;
use signal_hook::low_level::emulate_default_handler;

const ENDING_SIGNALS: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];

/// It leaves the cursor at the start of the line. At the end, the echo of Ctrl-C would push the cursor to the
/// next line, and that one would be cleared instead.
const PROGRESS_LINE: &str = "{spinner} checking {wide_msg} {elapsed}\x1b[G";

pub struct Terminal {
    /// Draws only if stderr is a terminal, and once there is progress to tell.
    progress: ProgressBar,
    /// The signal that asked the run to end, or 0.
    signal: Arc<AtomicUsize>,
}

/// Whether no work is under way that a signal must wait for. Handlers cannot be taken back, so there is one for the
/// process.
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

impl Terminal {
    pub fn new() -> Terminal {
        let style = ProgressStyle::with_template(PROGRESS_LINE);
        let progress = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        Terminal { progress, signal: Arc::default() }
    }

    /// Runs `work` so that a signal first lets it end its processes and remove its files, and then ends this process.
    pub fn run_interruptibly<T>(&self, work: impl FnOnce(&dyn Observer) -> T) -> T {
        IS_IDLE.store(false, Ordering::SeqCst);
        let ignored = ignored_signals();
        for signal in ENDING_SIGNALS.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0) {
            flag::register_usize(signal, self.signal.clone(), signal as usize)
                .and_then(|_| flag::register_conditional_default(signal, IS_IDLE.clone()))
                .expect("these signals can be handled");
        }
        let result = work(self);
        self.progress.finish_and_clear();
        IS_IDLE.store(true, Ordering::SeqCst);
        if self.interrupted() {
            _ = emulate_default_handler(self.signal.load(Ordering::SeqCst) as i32);
        }
        result
    }

    /// Prints to stderr, in colour if that is wanted there. If it is closed, nobody is left to tell.
    pub fn say(&self, styled: &str) {
        self.progress.suspend(|| _ = anstream::stderr().write_all(styled.as_bytes()));
    }

    pub fn note(&self, note: &str) {
        self.say(&format!("note: {}\n", printable(note)));
    }
}

/// A bit for each signal that this process was told to ignore, as by `nohup`. Safe Rust has no call for that.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}

impl Observer for Terminal {
    fn on_event(&self, event: Event) {
        match event {
            Event::Warnings(warnings) => self.say(&diagnostics::write(&warnings)),
            Event::Note(note) => self.note(&note),
            Event::Stats(line) => self.say(&format!("stats: {}\n", printable(&line))),
            Event::Ir(pass, text) => self.say(&format!("// after {pass}\n{text}")),
            Event::Progress(bounds) => {
                self.progress.set_message(printable(&bounds));
                if self.progress.is_hidden() {
                    self.progress.set_draw_target(ProgressDrawTarget::stderr());
                }
                self.progress.enable_steady_tick(Duration::from_millis(200));
            }
        }
    }

    fn interrupted(&self) -> bool {
        self.signal.load(Ordering::SeqCst) != 0
    }
}
