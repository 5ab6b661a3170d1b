//! Random runs, for bugs that lie too deep for any bound. They can find a bug, and never rule one out.

mod archive;
mod dice;
mod execution;
mod queue;
mod run;
mod runner;
mod survey;

use fastrand::Rng;
use seqc_ir::{Prepared, Property};

use crate::Schedule;
use crate::machine::Machine;
use archive::Archive;
use execution::Execution;
use queue::Queue;
use run::{Outcome, Run};
use runner::{CROWD, Runner};
pub use survey::{Survey, survey};

/// The instructions that the shortest and the longest run from the start may take.
const SHORTEST_RUN: u64 = 1 << 12;
const LONGEST_RUN: u64 = 1 << 24;

/// How many runs that have settled are tried before longer ones.
const PATIENCE: u64 = 32;

/// Runs a prepared program at random until it fails, or `should_stop` says so.
///
/// The seed decides the runs. `should_stop` is asked once in a fixed number of instructions. It finds no lasso.
pub fn sample(program: &Prepared, seed: u64, should_stop: &dyn Fn() -> bool) -> Option<Schedule> {
    if program.spec.checks(Property::Nontermination) {
        return None;
    }
    let machine = Machine::new(program);
    let mut rng = Rng::with_seed(seed);
    let mut runner = Runner::new(&machine, rng.fork(), should_stop);
    let mut archive = Archive::new(rng.fork());
    let mut lanes = [Kind::Short, Kind::Long, Kind::Resumed].map(Lane::new);
    while !runner.is_stopped() {
        // The lanes share the time, so that no kind of bug has to wait for another.
        let lane = lanes.iter_mut().min_by_key(|lane| lane.spent / lane.share())?;
        let started = runner.work;
        let kept = if lane.kind == Kind::Resumed { archive.pick(&mut runner) } else { None };
        let execution = kept.unwrap_or_else(|| Execution::new(&machine));
        // Copying a large state is worth it only for a run of some length.
        let limit = lane.limit.max(execution.members() as u64 / 2);
        let is_scouting = std::mem::take(&mut lane.is_scouting);
        let queue = if is_scouting {
            Queue::led_by_first(rng.fork())
        } else {
            Queue::new(rng.fork(), lane.segments.min(limit as usize))
        };
        let mut run = Run::new(&mut runner, &mut archive, execution, queue, &mut rng);
        let outcome = run.play(limit, is_scouting);
        if outcome == Outcome::Bug {
            return Some(run.execution.schedule());
        }
        lane.adapt(outcome, &run);
        runner.work += run.execution.cost_of_copy();
        lane.spent += runner.work - started;
    }
    None
}

/// Whether the first task, left to itself, soon posts so many tasks that no search of all states could end.
pub fn posts_crowd(program: &Prepared) -> bool {
    let (machine, mut rng) = (Machine::new(program), Rng::with_seed(0));
    let mut runner = Runner::new(&machine, rng.fork(), &|| false);
    let (mut archive, queue) = (Archive::new(rng.fork()), Queue::led_by_first(rng.fork()));
    let mut run = Run::new(&mut runner, &mut archive, Execution::new(&machine), queue, &mut rng);
    run.play(16 * SHORTEST_RUN, true);
    run.execution.members() > CROWD
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// From the start, and mostly short.
    Short,
    /// From the start, and ever longer.
    Long,
    /// From a state in the archive.
    Resumed,
}

/// A series of runs.
struct Lane {
    kind: Kind,
    /// The instructions that the next may take.
    limit: u64,
    /// The instructions that all have taken.
    spent: u64,
    /// The most segments that one has had.
    segments: usize,
    /// How many have met their limit.
    cut_short: u64,
    /// Whether the next run lets the first task go ahead, which is the quickest way past a long series of posts.
    is_scouting: bool,
}

impl Lane {
    fn new(kind: Kind) -> Lane {
        let limit = if kind == Kind::Long { 4 * SHORTEST_RUN } else { SHORTEST_RUN };
        Lane { kind, limit, spent: 0, segments: 1, cut_short: 0, is_scouting: kind == Kind::Long }
    }

    fn share(&self) -> u64 {
        if self.kind == Kind::Resumed { 2 } else { 1 }
    }

    fn adapt(&mut self, outcome: Outcome, run: &Run) {
        self.segments = self.segments.max(run.segments);

        if outcome != Outcome::TooLong {
            return;
        }
        self.cut_short += 1;
        // A run that is twice as long comes half as often.
        let stretch = self.cut_short.trailing_zeros().min(6);
        self.limit = match self.kind {
            Kind::Short => SHORTEST_RUN << stretch,
            Kind::Resumed => (SHORTEST_RUN / 4) << stretch,
            Kind::Long if run.has_settled() && self.spent < PATIENCE * self.limit => self.limit,
            Kind::Long => {
                self.is_scouting = self.limit < LONGEST_RUN && run.is_posting();
                LONGEST_RUN.min(self.limit * if self.is_scouting { 64 } else { 2 })
            }
        };
    }
}
