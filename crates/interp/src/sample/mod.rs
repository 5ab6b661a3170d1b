//! Random runs, for bugs that lie too deep for any bound. They can find a bug, and never rule one out.

mod queue;
mod run;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use seqc_ir::{Program, Property, Type};

use crate::domain::{Domain, landmarks};
use crate::machine::Machine;
use crate::state::State;
use crate::{Scalar, Schedule};
use queue::Queue;
use run::{Outcome, Run};

/// The instructions that the shortest and the longest run may take.
const SHORTEST_RUN: usize = 1 << 12;
const LONGEST_RUN: usize = 1 << 24;

/// How many runs that have settled are tried before longer ones.
const PATIENCE: u64 = 32;

/// Runs a prepared program at random until it fails, or `should_stop` says so. The seed decides the runs.
pub fn sample(
    program: &Program,
    properties: &[Property],
    seed: u64,
    should_stop: &dyn Fn() -> bool,
) -> Option<Schedule> {
    let machine = Machine::new(program, properties);
    let rng = Rng::with_seed(seed);
    let mut dice = Dice { rng, landmarks: landmarks(program), candidates: FxHashMap::default() };
    let mut lanes = [Lane::new(SHORTEST_RUN), Lane::new(4 * SHORTEST_RUN)];
    let mut short_runs = 0u64;
    while !should_stop() {
        // Short and ever longer runs share the time equally, so neither kind of bug has to wait for the other.
        let is_long = lanes[1].spent < lanes[0].spent;
        let lane = &mut lanes[usize::from(is_long)];
        let queue = Queue::new(dice.rng.fork(), lane.segments);
        let mut run = Run::new(&machine, &mut dice, queue, lane.limit, should_stop);
        match run.play() {
            Outcome::Bug => return Some(run.schedule()),
            Outcome::Over => {}
            Outcome::TooLong
                if is_long && run.has_settled() && lane.spent < PATIENCE * lane.limit as u64 => {}
            Outcome::TooLong if is_long => lane.limit = LONGEST_RUN.min(2 * lane.limit),
            Outcome::TooLong => {
                short_runs += 1;
                lane.limit = SHORTEST_RUN << short_runs.trailing_zeros().min(6);
            }
        }
        lane.spent += run.steps as u64;
        lane.segments = lane.segments.max(run.segments());
    }
    None
}

/// A series of runs.
struct Lane {
    /// The instructions that the next may take.
    limit: usize,
    /// The instructions that all have taken.
    spent: u64,
    /// The most segments that one has had.
    segments: usize,
}

impl Lane {
    fn new(limit: usize) -> Lane {
        Lane { limit, spent: 0, segments: 1 }
    }
}

/// Draws arbitrary values.
struct Dice {
    rng: Rng,
    landmarks: Vec<Scalar>,
    candidates: FxHashMap<Domain, Vec<Scalar>>,
}

impl Dice {
    /// One of the values that [`explore`](crate::explore) would try, and more often a small one.
    fn throw(&mut self, domain: &Domain, state: &State) -> Scalar {
        if domain.ty == Type::Task {
            self.candidates.remove(domain);
        }
        let list = || domain.all().unwrap_or_else(|| domain.sample(&self.landmarks, state));
        let candidates = self.candidates.entry(domain.clone()).or_insert_with(list);
        let simplest = candidates.len().min(2 << self.rng.u32(..10));
        candidates[self.rng.usize(..simplest)].clone()
    }
}
