//! The states in which a run first saw something new, so that later runs can start from there.
//!
//! A bug that takes several unlikely steps is then found a step at a time, as by a coverage-guided fuzzer. And a
//! long way that all runs share, such as starting thousands of tasks, is gone once.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::LONGEST_RUN;
use super::execution::Execution;
use super::runner::{Runner, mix};

/// How many values the states on one shelf may hold, if they shared none.
const SHELF_SIZE: u64 = 1 << 21;
/// The archive starts afresh once it has taken in this many bytes that it cannot drop one by one.
const MAX_BALLAST: usize = 1 << 27;
/// Copying this many values takes about as long as an instruction.
const VALUES_PER_INSTRUCTION: u64 = 8;
/// The entry to resume is the least used of this many.
const CONTENDERS: usize = 3;

pub struct Archive {
    rng: Rng,
    /// For a new route through a segment, a new value of a global, and a new state of all globals. The rare
    /// kinds of news are not to drown in the common one.
    shelves: [Shelf; 3],
    ballast: usize,
}

#[derive(Default)]
struct Shelf {
    known: FxHashSet<u64>,
    entries: Vec<Entry>,
    size: u64,
    /// The work that must be done before the next entry, so that copying never outweighs running.
    opens_at: u64,
}

struct Entry {
    execution: Execution,
    size: u64,
    uses: u32,
}

impl Archive {
    pub fn new(rng: Rng) -> Archive {
        Archive { rng, shelves: Default::default(), ballast: 0 }
    }

    /// Keeps a copy of `execution` if the segment that it has just completed did something new.
    pub fn consider(&mut self, execution: &mut Execution, runner: &mut Runner) {
        let marks = &runner.marks;
        let news =
            [Some(mix(marks.route)), marks.write, marks.write.map(|_| execution.fingerprint)];
        let is_open = |shelf: &Shelf| runner.work >= shelf.opens_at && execution.age < LONGEST_RUN;
        let shelf = self.shelves.iter_mut().zip(news).find_map(|(shelf, news)| {
            (is_open(shelf) && shelf.known.insert(news?)).then_some(shelf)
        });
        let Some(shelf) = shelf else { return };

        let log = &execution.log;
        self.ballast += 128 + 8 * log.turns.len() + 128 * log.choices.len();
        let size = execution.state.new_size() as u64;
        runner.work += size / VALUES_PER_INSTRUCTION;
        shelf.opens_at = runner.work + size;
        shelf.size += size;
        while shelf.size > SHELF_SIZE && !shelf.entries.is_empty() {
            shelf.size -= shelf.entries.swap_remove(self.rng.usize(..shelf.entries.len())).size;
        }
        shelf.entries.push(Entry { execution: execution.fork(), size, uses: 0 });
        if self.ballast > MAX_BALLAST {
            *self = Archive::new(self.rng.fork());
        }
    }

    /// A copy of some entry.
    pub fn pick(&mut self, runner: &mut Runner) -> Option<Execution> {
        let entries = &mut self.shelves[self.rng.usize(..self.shelves.len())].entries;
        let contenders = (0..CONTENDERS).filter_map(|_| self.rng.choice(0..entries.len()));
        let chosen = contenders.min_by_key(|&index| entries[index].uses)?;
        let entry = &mut entries[chosen];
        entry.uses += 1;
        runner.work += entry.size / VALUES_PER_INSTRUCTION;
        Some(entry.execution.clone())
    }
}
