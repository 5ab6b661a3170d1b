//! What `--stats` tells: the time of each phase, and the sizes between them.

use std::time::{Duration, Instant};

use seqc_seqtrans::{Goal, Work};

use crate::report::Bounds;
use crate::verifier::FormulaSize;
use crate::{Observer, Options};

/// Tells the observer one line for each phase, if that was asked for.
#[derive(Clone, Copy)]
pub struct Stats<'a>(Option<&'a dyn Observer>);

impl<'a> Stats<'a> {
    pub fn new(options: &Options, observer: &'a dyn Observer) -> Stats<'a> {
        Stats(options.stats.then_some(observer))
    }

    pub fn timed<T>(self, phase: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.phase(phase, started.elapsed(), "");
        result
    }

    pub fn translation(self, bounds: &Bounds, goal: &Goal, work: &Work) {
        let question = match goal {
            Goal::Bugs(_) => "is there a bug",
            Goal::Cuts(_) => "is an execution cut",
            Goal::Errors => "is there a run-time error",
            Goal::Assertions => "is an assertion reached",
        };
        self.tell(&format!("{question} at {bounds}?"));
        let [before, after] = work.switch_points;
        self.phase("  lowering", work.lowering, &format!("{before} switch points"));
        self.phase("  passes", work.passes, &format!("{after} switch points"));
        self.phase("  scheme", work.scheme, &format!("{} statements", work.statements));
    }

    pub fn verification(self, time: Duration, size: Option<FormulaSize>) {
        let size = size.map(|it| format!("{} variables, {} clauses", it.variables, it.clauses));
        self.phase("  verifier", time, &size.unwrap_or_default());
    }

    fn phase(self, name: &str, time: Duration, leaves: &str) {
        self.tell(format!("{name:<16}{:8.3} s  {leaves}", time.as_secs_f64()).trim_end());
    }

    fn tell(self, line: &str) {
        self.0.inspect(|observer| observer.stats(line));
    }
}
