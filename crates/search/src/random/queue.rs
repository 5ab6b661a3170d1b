//! The order in which one random run takes its tasks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

use super::execution::{Site, TaskId};
use super::runner::mix;

/// Above every priority that a task starts with.
const DEMOTED: u64 = 1 << 32;
/// The rank of a task that is to run only if no other can.
const PARKED: u64 = 1 << 48;
/// The first task's rank under [`Strategy::Bursts`].
const LEADER: u64 = 1;
/// A spread that makes the next task a nearly uniform choice.
const WIDE: u64 = 1 << 10;

/// The tasks that may be able to run. The one of least rank is next.
#[derive(Default)]
pub struct Queue {
    rng: Rng,
    strategy: Strategy,
    /// A task that could go on gives way once in this many segments.
    switch_period: u64,
    /// If set, it picks the places in the code where tasks give way, and they do so there each time. That keeps
    /// loops in lockstep.
    salt: Option<u64>,
    breakpoints: Option<Breakpoints>,
    ready: BinaryHeap<Reverse<(u64, TaskId)>>,
    /// Each task's latest rank.
    ranks: Vec<u64>,
    /// The greatest rank that has run.
    clock: u64,
}

/// Picks the places in the code where a task is parked until no other can run. A rare access is picked as often as a
/// common one, and while one task stands at it the others come to theirs.
#[derive(Clone, Copy)]
struct Breakpoints {
    salt: u64,
    /// One place in this many is picked.
    period: u64,
    /// Whether each task has places of its own.
    is_per_task: bool,
}

#[derive(Clone, Copy, Default)]
enum Strategy {
    /// A task that gives way, wakes or starts gets a turn up to this far in the future. If tasks always give way, 1 is
    /// round-robin. If they seldom do, they run until they block.
    Turns { spread: u64 },
    /// A task keeps a random priority until it gives way, and then has the lowest. This follows PCT (Burckhardt,
    /// Kothari, Musuvathi and Nagarakatte, ASPLOS 2010).
    #[default]
    Priorities,
    /// The first task runs whenever it can. One new task in `lead_period` gets ahead of it for a few segments, and
    /// is left in the middle of its work. Among thousands of tasks, the first would otherwise seldom meet one there.
    Bursts { lead_period: usize },
}

impl Queue {
    /// A random strategy, for a run of about this many segments.
    pub fn new(mut rng: Rng, segments: usize) -> Queue {
        let strategy = match rng.u32(..12) {
            0 | 1 => Strategy::Turns { spread: 1 },
            2..=5 => Strategy::Turns { spread: WIDE },
            6..=8 => Strategy::Priorities,
            _ => Strategy::Bursts { lead_period: 1 << rng.u32(..=segments.ilog2().min(12)) },
        };
        let salt = (rng.u32(..3) == 0).then(|| rng.u64(..));
        let switch_period = match strategy {
            Strategy::Bursts { .. } => 1 << rng.u32(2..=4),
            _ if salt.is_some() || rng.bool() => 1 << rng.u32(..=segments.ilog2().min(5)),
            _ => 1 << rng.u32(..=segments.ilog2() + 1),
        };
        let (at, period, is_per_task) = (rng.u64(..), 1 << rng.u32(2..8), rng.bool());
        let breakpoints = rng.bool().then_some(Breakpoints { salt: at, period, is_per_task });
        Queue { strategy, switch_period, salt, breakpoints, ..Queue::main_first(rng) }
    }

    /// The first task runs whenever it can, and the others in no particular order.
    pub fn main_first(rng: Rng) -> Queue {
        let strategy = Strategy::Bursts { lead_period: usize::MAX };
        Queue { rng, strategy, switch_period: 16, ..Queue::default() }
    }

    /// Starts over with this many tasks.
    pub fn restart(&mut self, tasks: usize) {
        (self.ready, self.ranks) = Default::default();
        (0..tasks).for_each(|_| self.start());
    }

    /// Adds the next task.
    pub fn start(&mut self) {
        self.ranks.push(match self.strategy {
            Strategy::Bursts { .. } if self.ranks.is_empty() => LEADER,
            Strategy::Bursts { lead_period } if self.rng.usize(..lead_period) == 0 => LEADER - 1,
            // Tasks in lockstep are to meet in any phase.
            Strategy::Turns { spread } => self.clock + self.rng.u64(1..=spread + 3),
            _ => self.rng.u64(LEADER + 1..DEMOTED),
        });
        self.keep(self.ranks.len() - 1);
    }

    /// Adds the next task, to run only once no other can.
    pub fn start_parked(&mut self) {
        self.ranks.push(self.rng.u64(LEADER + 1..DEMOTED));
        self.park(self.ranks.len() - 1);
    }

    fn park(&mut self, task: TaskId) {
        self.ready.push(Reverse((PARKED + self.rng.u64(..DEMOTED), task)));
    }

    pub fn wake(&mut self, task: TaskId) {
        if let Strategy::Turns { spread } = self.strategy {
            self.ranks[task] = self.clock + self.rng.u64(1..=spread);
        }
        self.keep(task);
    }

    /// Takes back a task, in its old place.
    pub fn keep(&mut self, task: TaskId) {
        self.ready.push(Reverse((self.ranks[task], task)));
    }

    /// Takes back the task that has just run, and now stands at `site`.
    pub fn pause(&mut self, task: TaskId, site: Site) {
        if let Some(Breakpoints { salt, period, is_per_task }) = self.breakpoints
            && mix((salt, site, is_per_task.then_some(task))).is_multiple_of(period)
        {
            return self.park(task);
        }
        let leads = matches!(self.strategy, Strategy::Bursts { .. }) && task == 0;
        let draw = self.salt.map_or_else(|| self.rng.u64(..), |salt| mix((salt, site)));
        if leads || !draw.is_multiple_of(self.switch_period) {
            return self.keep(task);
        }
        self.ranks[task] = self.clock.max(DEMOTED) + 1;
        self.wake(task);
    }

    pub fn pop(&mut self) -> Option<TaskId> {
        let Reverse((rank, task)) = self.ready.pop()?;
        if rank < PARKED {
            self.clock = self.clock.max(rank);
        }
        Some(task)
    }
}
