//! The order in which one random run takes its tasks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

/// Above every priority that a task starts with.
const DEMOTED: u64 = 1 << 32;

/// The first task's rank under [`Strategy::Bursts`].
const LEADER: u64 = 1;

/// The tasks that may be able to run. The one of least rank is next.
pub struct Queue {
    rng: Rng,
    strategy: Strategy,
    /// A task that could go on gives way once in this many segments.
    patience: usize,
    ready: BinaryHeap<Reverse<(u64, usize)>>,
    /// Each task's latest rank.
    ranks: Vec<u64>,
    /// The greatest rank that has run.
    clock: u64,
}

#[derive(Clone, Copy)]
enum Strategy {
    /// A task that gives way, wakes or starts gets a turn up to this far in the future. With no patience, 1 is
    /// round-robin and a large spread is a uniform choice. With much, tasks run until they block.
    Turns { spread: u64 },
    /// A task keeps a random priority until it gives way, and then has the lowest. This follows PCT (Burckhardt,
    /// Kothari, Musuvathi and Nagarakatte, ASPLOS 2010).
    Priorities,
    /// The first task runs whenever it can. One new task in `sparseness` gets ahead of it for a few segments, and
    /// is left in the middle of its work. Among thousands of tasks, the first would otherwise seldom meet one there.
    Bursts { sparseness: usize },
}

impl Queue {
    /// A random strategy, for a run of about this many segments.
    pub fn new(mut rng: Rng, segments: usize) -> Queue {
        let strategy = match rng.u32(..12) {
            0 => Strategy::Turns { spread: 1 },
            1..=4 => Strategy::Turns { spread: 1 << 10 },
            5..=7 => Strategy::Priorities,
            _ => Strategy::Bursts { sparseness: 1 << rng.u32(..=segments.ilog2().min(10)) },
        };
        let patience = match strategy {
            Strategy::Bursts { .. } => 1 << rng.u32(2..=4),
            _ => 1 << rng.u32(..=segments.ilog2() + 1),
        };
        Queue { rng, strategy, patience, ready: BinaryHeap::new(), ranks: Vec::new(), clock: 0 }
    }

    /// Adds a new task. Tasks are numbered in this order.
    pub fn start(&mut self) {
        self.ranks.push(match self.strategy {
            Strategy::Bursts { .. } if self.ranks.is_empty() => LEADER,
            Strategy::Bursts { sparseness } if self.rng.usize(..sparseness) == 0 => LEADER - 1,
            _ => self.rng.u64(LEADER + 1..DEMOTED),
        });
        self.wake(self.ranks.len() - 1);
    }

    pub fn wake(&mut self, task: usize) {
        if let Strategy::Turns { spread } = self.strategy {
            self.ranks[task] = self.clock + self.rng.u64(1..=spread);
        }
        self.ready.push(Reverse((self.ranks[task], task)));
    }

    /// Takes back the task that has just run.
    pub fn pause(&mut self, task: usize) {
        let leads = matches!(self.strategy, Strategy::Bursts { .. }) && task == 0;
        if leads || self.rng.usize(..self.patience) > 0 {
            return self.ready.push(Reverse((self.ranks[task], task)));
        }
        self.ranks[task] = self.clock.max(DEMOTED) + 1;
        self.wake(task);
    }

    pub fn pop(&mut self) -> Option<usize> {
        let Reverse((rank, task)) = self.ready.pop()?;
        self.clock = self.clock.max(rank);
        Some(task)
    }
}
