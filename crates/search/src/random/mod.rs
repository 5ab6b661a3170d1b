//! Random runs, for bugs that lie too deep for any bound. They can find a bug, and never rule one out.

mod corpus;
mod depth_first;
mod execution;
mod prediction;
mod queue;
mod run;
mod runner;
mod survey;
mod values;

use fastrand::Rng;
use seqc_interp::{Machine, Schedule};
use seqc_ir::{Prepared, Property};

use crate::Reached;
use corpus::Corpus;
pub use depth_first::hold_back;
use execution::Execution;
pub use prediction::predict;
use queue::Queue;
use run::{Outcome, Run};
use runner::{MANY_TASKS, Runner};
pub use survey::survey;

/// The instructions that the shortest and the longest run from the start may take.
const SHORTEST_RUN: u64 = 1 << 12;
const LONGEST_RUN: u64 = 1 << 24;

/// How many runs that get past their posts are tried before longer ones.
const RUNS_PER_LENGTH: u64 = 32;
/// A run that leaves out tasks does so once it has this many.
const FEW_TASKS: usize = 16;
/// Such a run is long, and most bugs are found before this.
const WORK_BEFORE_THINNING: u64 = 1 << 19;

/// Runs a prepared program at random until it fails, or `should_stop` says so.
///
/// The seed decides the runs. `should_stop` is asked once in a fixed number of instructions. It finds no lasso.
/// Without a bug, it gives what the runs came to.
pub fn sample(
    program: &Prepared,
    seed: u64,
    should_stop: &dyn Fn() -> bool,
) -> Result<Schedule, Reached> {
    if program.spec.checks(Property::Nontermination) {
        return Err(Reached::default());
    }
    let machine = Machine::new(program);
    let mut rng = Rng::with_seed(seed);
    let mut runner = Runner::new(&machine, rng.fork(), should_stop);
    let mut searches = vec![Search::new(rng.fork(), false)];
    while !runner.is_stopped() {
        let search = searches.iter_mut().min_by_key(|it| it.spent()).expect("there is one");
        let (outcome, execution) = search.run_once(&mut runner, &mut rng);
        if outcome == Outcome::Bug {
            return Ok(execution.schedule());
        }
        // A block that only a task which is left out knows would count as a leak.
        let is_due = searches.len() == 1 && runner.work > WORK_BEFORE_THINNING;
        if is_due && execution.has_many_tasks() && !program.spec.checks(Property::Leak) {
            searches.push(Search::new(rng.fork(), true));
        }
    }
    Err(runner.reached)
}

/// Runs that start from each other's states.
struct Search {
    corpus: Corpus,
    campaigns: [Campaign; 3],
    /// Whether most of a crowd is left out. Few bugs need it all, and a small state is copied far more often.
    thins: bool,
}

impl Search {
    fn new(rng: Rng, thins: bool) -> Search {
        Search {
            corpus: Corpus::new(rng),
            campaigns: [Kind::Short, Kind::Long, Kind::Resumed].map(Campaign::new),
            thins,
        }
    }

    fn spent(&self) -> u64 {
        self.campaigns.iter().map(|it| it.spent).sum()
    }

    fn run_once(&mut self, runner: &mut Runner, rng: &mut Rng) -> (Outcome, Execution) {
        // The campaigns share the time, so that no kind of bug has to wait for another.
        let share = |kind| if kind == Kind::Resumed { 2 } else { 1 };
        let campaigns =
            self.campaigns.iter_mut().filter(|it| !self.thins || it.kind != Kind::Short);
        let campaign =
            campaigns.min_by_key(|it| it.spent / share(it.kind)).expect("there are some");
        let (started, thins) = (runner.work, self.thins && campaign.kind == Kind::Long);
        let kept =
            if campaign.kind == Kind::Resumed { self.corpus.pick(runner.work) } else { None };
        let execution = kept.unwrap_or_else(|| Execution::new(runner.machine));
        // Copying a large state is worth it only for a run of some length.
        let limit = if thins {
            LONGEST_RUN.min(4 * started)
        } else {
            campaign.limit.max(execution.task_count() as u64 / 2)
        };
        let is_main_first = std::mem::take(&mut campaign.is_main_first) || thins;
        let queue = match is_main_first {
            true => Queue::main_first(rng.fork()),
            false => Queue::new(rng.fork(), campaign.segments.min(limit as usize)),
        };
        let mut run = Run::new(runner, &mut self.corpus, execution, queue, rng);
        run.thins_at = thins.then_some(FEW_TASKS);
        let outcome = run.play(limit, is_main_first);
        campaign.adapt(outcome, &run);
        let execution = run.execution;
        runner.work += execution.cost_of_copy();
        campaign.spent += runner.work - started;
        (outcome, execution)
    }
}

/// Whether the first task, left to itself, soon posts so many tasks that no search of all states could end.
pub fn posts_many_tasks(program: &Prepared) -> bool {
    let (machine, mut rng) = (Machine::new(program), Rng::with_seed(0));
    let mut runner = Runner::new(&machine, rng.fork(), &|| false);
    let (mut corpus, queue) = (Corpus::new(rng.fork()), Queue::main_first(rng.fork()));
    let mut run = Run::new(&mut runner, &mut corpus, Execution::new(&machine), queue, &mut rng);
    run.play(16 * SHORTEST_RUN, true);
    run.execution.task_count() > MANY_TASKS
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// From the start, and mostly short.
    Short,
    /// From the start, and ever longer.
    Long,
    /// From a state in the corpus.
    Resumed,
}

/// A series of runs.
struct Campaign {
    kind: Kind,
    /// The instructions that the next may take.
    limit: u64,
    /// The instructions that all have taken.
    spent: u64,
    /// The most segments that one has had.
    segments: usize,
    /// How many have met their limit.
    timeouts: u64,
    /// Whether the next run lets the first task go ahead, which is the quickest way past a long series of posts.
    is_main_first: bool,
}

impl Campaign {
    fn new(kind: Kind) -> Campaign {
        let limit = if kind == Kind::Long { 4 * SHORTEST_RUN } else { SHORTEST_RUN };
        let is_main_first = kind == Kind::Long;
        Campaign { kind, limit, spent: 0, segments: 1, timeouts: 0, is_main_first }
    }

    fn adapt(&mut self, outcome: Outcome, run: &Run) {
        self.segments = self.segments.max(run.segments);
        if outcome != Outcome::TooLong {
            return;
        }
        self.timeouts += 1;
        // A run that is twice as long comes half as often.
        let doublings = self.timeouts.trailing_zeros().min(6);
        let has_runs_left = self.spent < RUNS_PER_LENGTH * self.limit;
        self.limit = match self.kind {
            Kind::Short => SHORTEST_RUN << doublings,
            Kind::Resumed => (SHORTEST_RUN / 4) << doublings,
            Kind::Long if run.is_past_posts() && has_runs_left => self.limit,
            Kind::Long => {
                let is_posting = run.execution.task_count() > MANY_TASKS && !run.is_past_posts();
                self.is_main_first = self.limit < LONGEST_RUN && is_posting;
                LONGEST_RUN.min(self.limit * if self.is_main_first { 64 } else { 2 })
            }
        };
    }
}
