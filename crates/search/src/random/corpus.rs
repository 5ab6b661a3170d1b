//! The states in which a run first saw something new, so that later runs can start from there.
//!
//! A bug that takes several unlikely steps is then found a step at a time, as by a coverage-guided fuzzer. And a
//! long way that all runs share, such as starting thousands of tasks, is gone once.

use std::cmp::Reverse;

use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::LONGEST_RUN;
use super::execution::Execution;
use super::runner::{Runner, mix};

/// How many values the entries of one bucket may hold. It bounds the memory.
const BUCKET_SIZE: u64 = 1 << 21;
/// A bucket takes an entry only after this many times the work that the last one took.
const COPY_BACKOFF: u64 = 8;
/// After this many values of one variable, ever fewer are features. A counter would fill the buckets.
const VALUES_PER_VARIABLE: u32 = 32;
/// The entry to resume is the best of this many.
const TOURNAMENT_SIZE: usize = 6;

pub struct Corpus {
    rng: Rng,
    /// One for each kind of feature: a path through a segment, a pair of places where two tasks stand, a value of a
    /// global, and a state of all globals at some place. The rare kinds are not to drown in the common one.
    buckets: [Bucket; 4],
    /// How often each variable was given a value that was no feature yet, and the writes that are.
    values: FxHashMap<u64, u32>,
    writes: FxHashSet<u64>,
    /// Once a bucket is full and this much work is done, the corpus starts afresh, and lasts longer.
    expires_at: u64,
}

#[derive(Default)]
struct Bucket {
    entries: IndexMap<u64, Entry, FxBuildHasher>,
    size: u64,
    /// The work that must be done before the next entry.
    opens_at: u64,
}

struct Entry {
    execution: Execution,
    uses: u32,
}

impl Corpus {
    pub fn new(rng: Rng) -> Corpus {
        let (values, writes) = Default::default();
        Corpus { rng, buckets: Default::default(), values, writes, expires_at: LONGEST_RUN }
    }

    /// Keeps a copy of `execution` if the segment that it has just completed did something new.
    pub fn consider(&mut self, execution: &mut Execution, runner: &mut Runner) {
        let (path, write) = (runner.coverage.path, runner.coverage.write);
        let write = write.filter(|&(variable, write)| self.is_feature(variable, write));
        let pair = execution.latest.map(|id| execution.task(id).site());
        let globals = mix((execution.fingerprint, pair[0]));
        let features = [Some(mix(path)), Some(mix(pair)), write.map(|it| it.1), Some(globals)];
        let is_open = |bucket: &Bucket| runner.work >= bucket.opens_at && bucket.size < BUCKET_SIZE;
        // A shorter way to the same feature leaves the tasks more to do.
        let beats = |old: &Entry| execution.depth < old.execution.depth - old.execution.depth / 16;
        let place = self.buckets.iter_mut().zip(features).find_map(|(bucket, feature)| {
            let is_new = is_open(bucket) && bucket.entries.get(&feature?).is_none_or(beats);
            is_new.then_some((bucket, feature?))
        });
        let Some((bucket, feature)) = place else { return };
        let (size, cost) = (execution.new_size(), execution.cost_of_copy());
        runner.work += cost;
        bucket.opens_at = runner.work + COPY_BACKOFF * cost;
        bucket.size += size;
        bucket.entries.insert(feature, Entry { execution: execution.fork(), uses: 0 });
    }

    fn is_feature(&mut self, variable: u64, write: u64) -> bool {
        if self.writes.contains(&write) {
            return true;
        }
        let count = self.values.entry(variable).or_default();
        *count = count.saturating_add(1);
        (*count <= VALUES_PER_VARIABLE || count.is_power_of_two()) && self.writes.insert(write)
    }

    /// A copy of some entry, once the runs have done this much `work`.
    pub fn pick(&mut self, work: u64) -> Option<Execution> {
        if work > self.expires_at && self.buckets.iter().any(|it| it.size >= BUCKET_SIZE) {
            *self = Corpus { expires_at: 2 * work, ..Corpus::new(self.rng.fork()) };
        }
        let bucket = self.rng.usize(..self.buckets.len());
        let entries = &mut self.buckets[bucket].entries;
        // What lies far from the start is what other runs seldom get to.
        let favours_depth = self.rng.u32(..3) == 0;
        let rank = |&index: &usize| {
            let Entry { execution, uses } = &entries[index];
            (Reverse(if favours_depth { execution.depth.ilog2() / 2 } else { 0 }), *uses)
        };
        let tournament = (0..TOURNAMENT_SIZE).filter_map(|_| self.rng.choice(0..entries.len()));
        let chosen = tournament.min_by_key(rank)?;
        entries[chosen].uses += 1;
        Some(entries[chosen].execution.clone())
    }
}
