//! The cheapest runs that have come to the end of a context.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::run::{Cost, Run};

pub struct Beam<'a> {
    width: usize,
    runs: Vec<Run<'a>>,
    /// So many cheaper runs are known that one of this cost has no chance.
    limit: Option<Cost>,
}

impl<'a> Beam<'a> {
    pub fn new(width: usize) -> Beam<'a> {
        Beam { width, runs: Vec::new(), limit: None }
    }

    /// Keeps a copy of `run` at this cost, if that is low enough.
    pub fn offer(&mut self, run: &Run<'a>, cost: Cost) {
        if self.limit.is_none_or(|limit| cost < limit) {
            let mut run = Run { cost, ..run.clone() };
            run.state.current = 0;
            self.runs.push(run);
            if self.runs.len() > 2 * self.width {
                self.narrow();
            }
        }
    }

    /// Also says whether any run was left out.
    pub fn finish(mut self) -> (Vec<Run<'a>>, bool) {
        self.narrow();
        (self.runs, self.limit.is_some())
    }

    fn narrow(&mut self) {
        self.runs.sort_by_key(|run| run.cost);
        // If two hashes collide, a run is lost, and that is all.
        let mut seen = FxHashSet::default();
        self.runs
            .retain(|run| seen.insert(FxBuildHasher.hash_one((&run.state, run.bearing.stretches))));
        if self.runs.len() > self.width {
            self.runs.truncate(self.width);
            self.limit = self.runs.last().map(|run| run.cost);
        }
    }
}
