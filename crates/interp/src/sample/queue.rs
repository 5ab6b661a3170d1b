//! The order in which one random run takes its tasks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

use super::execution::{Member, Site};
use super::runner::mix;

/// Above every priority that a task starts with.
const DEMOTED: u64 = 1 << 32;
/// The rank of a task that is to run only if no other can.
const BENCHED: u64 = 1 << 48;
/// The first task's rank under [`Strategy::Bursts`].
const LEADER: u64 = 1;
/// A spread that makes the next task a nearly uniform choice.
const WIDE: u64 = 1 << 10;

/// The tasks that may be able to run. The one of least rank is next.
pub struct Queue {
    rng: Rng,
    strategy: Strategy,
    /// A task that could go on gives way once in this many segments.
    patience: u64,
    /// If set, it picks the places in the code where tasks give way, and they do so there each time. That keeps
    /// loops in lockstep.
    salt: Option<u64>,
    hold: Option<Hold>,
    ready: BinaryHeap<Reverse<(u64, Member)>>,
    /// Each task's latest rank.
    ranks: Vec<u64>,
    /// The greatest rank that has run.
    clock: u64,
}

/// Picks the places in the code where a task is held until no other can run. A rare access is picked as often as a
/// common one, and while one task stands at it the others come to theirs.
#[derive(Clone, Copy)]
struct Hold {
    salt: u64,
    /// One place in this many is picked.
    rarity: u64,
    /// Whether each task has places of its own.
    is_personal: bool,
}

#[derive(Clone, Copy)]
enum Strategy {
    /// A task that gives way, wakes or starts gets a turn up to this far in the future. With no patience, 1 is
    /// round-robin. With much, tasks run until they block.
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
            0 | 1 => Strategy::Turns { spread: 1 },
            2..=5 => Strategy::Turns { spread: WIDE },
            6..=8 => Strategy::Priorities,
            _ => Strategy::Bursts { sparseness: 1 << rng.u32(..=segments.ilog2().min(12)) },
        };
        let salt = (rng.u32(..3) == 0).then(|| rng.u64(..));
        let patience = match strategy {
            Strategy::Bursts { .. } => 1 << rng.u32(2..=4),
            _ if salt.is_some() || rng.bool() => 1 << rng.u32(..=segments.ilog2().min(5)),
            _ => 1 << rng.u32(..=segments.ilog2() + 1),
        };
        let hold = Hold { salt: rng.u64(..), rarity: 1 << rng.u32(2..8), is_personal: rng.bool() };
        let hold = rng.bool().then_some(hold);
        Queue { strategy, patience, salt, hold, ..Queue::led_by_first(rng) }
    }

    /// The first task runs whenever it can, and the others in no particular order.
    pub fn led_by_first(rng: Rng) -> Queue {
        let strategy = Strategy::Bursts { sparseness: usize::MAX };
        let (ready, ranks) = (BinaryHeap::new(), Vec::new());
        Queue { rng, strategy, patience: 16, salt: None, hold: None, ready, ranks, clock: 0 }
    }

    /// How many tasks it has been told of.
    pub fn members(&self) -> usize {
        self.ranks.len()
    }

    /// Adds the next task.
    pub fn start(&mut self) {
        self.ranks.push(match self.strategy {
            Strategy::Bursts { .. } if self.ranks.is_empty() => LEADER,
            Strategy::Bursts { sparseness } if self.rng.usize(..sparseness) == 0 => LEADER - 1,
            // Tasks in lockstep are to meet in any phase.
            Strategy::Turns { spread } => self.clock + self.rng.u64(1..=spread + 3),
            _ => self.rng.u64(LEADER + 1..DEMOTED),
        });
        self.keep(self.ranks.len() - 1);
    }

    /// Adds the next task, to run only once no other can.
    pub fn bench(&mut self) {
        self.ranks.push(self.rng.u64(LEADER + 1..DEMOTED));
        self.hold(self.ranks.len() - 1);
    }

    fn hold(&mut self, task: Member) {
        self.ready.push(Reverse((BENCHED + self.rng.u64(..DEMOTED), task)));
    }

    pub fn wake(&mut self, task: Member) {
        if let Strategy::Turns { spread } = self.strategy {
            self.ranks[task] = self.clock + self.rng.u64(1..=spread);
        }
        self.keep(task);
    }

    /// Takes back a task, in its old place.
    pub fn keep(&mut self, task: Member) {
        self.ready.push(Reverse((self.ranks[task], task)));
    }

    /// Takes back the task that has just run, and now stands at `site`.
    pub fn pause(&mut self, task: Member, site: Site) {
        if let Some(Hold { salt, rarity, is_personal }) = self.hold
            && mix((salt, site, is_personal.then_some(task))).is_multiple_of(rarity)
        {
            return self.hold(task);
        }
        let leads = matches!(self.strategy, Strategy::Bursts { .. }) && task == 0;
        let lot = self.salt.map_or_else(|| self.rng.u64(..), |salt| mix((salt, site)));
        if leads || !lot.is_multiple_of(self.patience) {
            return self.keep(task);
        }
        self.ranks[task] = self.clock.max(DEMOTED) + 1;
        self.wake(task);
    }

    pub fn pop(&mut self) -> Option<Member> {
        let Reverse((rank, task)) = self.ready.pop()?;
        if rank < BENCHED {
            self.clock = self.clock.max(rank);
        }
        Some(task)
    }
}
