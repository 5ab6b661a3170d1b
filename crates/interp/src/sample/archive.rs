//! The states in which a run first saw something new, so that later runs can start from there.
//!
//! A bug that takes several unlikely steps is then found a step at a time, as by a coverage-guided fuzzer. And a
//! long way that all runs share, such as starting thousands of tasks, is gone once.

use std::cmp::Reverse;

use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::LONGEST_RUN;
use super::execution::{Execution, site_of};
use super::runner::{Runner, mix};

/// How many values the entries of one shelf may hold. It bounds the archive's memory.
const SHELF_SIZE: u64 = 1 << 21;
/// A shelf takes an entry only after this many times the work that the last one took.
const THRIFT: u64 = 8;
/// After this many values of one variable, ever fewer are news. A counter would fill the shelves.
const VALUES_PER_VARIABLE: u32 = 32;
/// The entry to resume is the best of this many.
const CONTENDERS: usize = 6;

pub struct Archive {
    rng: Rng,
    /// For a new route through a segment, a new pair of places where two tasks stand, a new value of a global, and
    /// a new state of all globals at some place. The rare kinds of news are not to drown in the common one.
    shelves: [Shelf; 4],
    /// How often each variable was given a value that was not notable yet, and the writes that are.
    values: FxHashMap<u64, u32>,
    writes: FxHashSet<u64>,
    /// Once a shelf is full and this much work is done, the archive starts afresh, and lasts longer.
    expires_at: u64,
}

#[derive(Default)]
struct Shelf {
    entries: IndexMap<u64, Entry, FxBuildHasher>,
    size: u64,
    /// The work that must be done before the next entry.
    opens_at: u64,
}

struct Entry {
    execution: Execution,
    uses: u32,
}

impl Archive {
    pub fn new(rng: Rng) -> Archive {
        let (values, writes) = Default::default();
        Archive { rng, shelves: Default::default(), values, writes, expires_at: LONGEST_RUN }
    }

    /// Keeps a copy of `execution` if the segment that it has just completed did something new.
    pub fn consider(&mut self, execution: &mut Execution, runner: &mut Runner) {
        let (route, write) = (runner.marks.route, runner.marks.write);
        let write = write.filter(|&(variable, write)| self.is_notable(variable, write));
        let pair = execution.latest.map(|member| site_of(execution.task(member)));
        let news = [
            Some(mix(route)),
            Some(mix(pair)),
            write.map(|it| it.1),
            Some(mix((execution.fingerprint, pair[0]))),
        ];
        let is_open = |shelf: &Shelf| runner.work >= shelf.opens_at && shelf.size < SHELF_SIZE;
        // A shorter way to the same news leaves the tasks more to do.
        let beats = |entry: &Entry| execution.age < entry.execution.age - entry.execution.age / 16;
        let place = self.shelves.iter_mut().zip(news).find_map(|(shelf, news)| {
            let news =
                news.filter(|news| is_open(shelf) && shelf.entries.get(news).is_none_or(beats))?;
            Some((shelf, news))
        });
        let Some((shelf, news)) = place else { return };
        let (size, cost) = (execution.new_size(), execution.cost_of_copy());
        runner.work += cost;
        shelf.opens_at = runner.work + THRIFT * cost;
        shelf.size += size;
        shelf.entries.insert(news, Entry { execution: execution.fork(), uses: 0 });
    }

    fn is_notable(&mut self, variable: u64, write: u64) -> bool {
        if self.writes.contains(&write) {
            return true;
        }
        let count = self.values.entry(variable).or_default();
        *count = count.saturating_add(1);
        (*count <= VALUES_PER_VARIABLE || count.is_power_of_two()) && self.writes.insert(write)
    }

    /// A copy of some entry.
    pub fn pick(&mut self, runner: &mut Runner) -> Option<Execution> {
        if runner.work > self.expires_at && self.shelves.iter().any(|it| it.size >= SHELF_SIZE) {
            *self = Archive { expires_at: 2 * runner.work, ..Archive::new(self.rng.fork()) };
        }
        let shelf = self.rng.usize(..self.shelves.len());
        let entries = &mut self.shelves[shelf].entries;
        // What lies far from the start is what other runs seldom get to.
        let favours_depth = self.rng.u32(..3) == 0;
        let rank = |&index: &usize| {
            let Entry { execution, uses } = &entries[index];
            (Reverse(if favours_depth { execution.age.ilog2() / 2 } else { 0 }), *uses)
        };
        let contenders = (0..CONTENDERS).filter_map(|_| self.rng.choice(0..entries.len()));
        let chosen = contenders.min_by_key(rank)?;
        entries[chosen].uses += 1;
        Some(entries[chosen].execution.clone())
    }
}
