//! Draws arbitrary values.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use seqc_interp::{Domain, Scalar, State};
use seqc_ir::{Program, Type};

use super::execution::Site;
use crate::candidates::{Dictionary, all_values};

/// How many of the latest values may come up again elsewhere.
const RECENT_VALUES: usize = 8;
const MAX_MAGNITUDE: u32 = 11;
const RUNS_PER_MAGNITUDE: u32 = 32;

#[derive(Default)]
pub struct Values {
    pub rng: Rng,
    dictionary: Dictionary,
    candidates: FxHashMap<Domain, Vec<Scalar>>,
    /// The number that each site drew last.
    last_drawn: FxHashMap<Site, i128>,
    recent: [i128; RECENT_VALUES],
    /// A site repeats its last number, but for one draw in this many. That takes `while *` through many iterations.
    redraw_period: u32,
    /// A draw is from at most `2 << magnitude` of the simplest candidates.
    magnitude: u32,
    runs: u32,
}

impl Values {
    pub fn new(program: &Program, rng: Rng) -> Values {
        Values { rng, dictionary: Dictionary::of(program), ..Values::default() }
    }

    /// Picks a new bias, for a new run.
    pub fn start_run(&mut self) {
        self.last_drawn.clear();
        self.redraw_period = if self.rng.bool() { 1 } else { 1 << self.rng.u32(1..=10) };
        // The first runs keep to small numbers, which make for short traces.
        self.runs = self.runs.saturating_add(1);
        self.magnitude = self.rng.u32(..=(1 + self.runs / RUNS_PER_MAGNITUDE).min(MAX_MAGNITUDE));
    }

    /// Keeps a site from repeating its last number, which did not lead on.
    pub fn forget(&mut self, site: Site) {
        self.last_drawn.remove(&site);
    }

    pub fn draw(&mut self, domain: &Domain, site: Site, state: &State) -> Scalar {
        let last = self.last_drawn.get(&site).filter(|_| self.rng.u32(..self.redraw_period) > 0);
        let number = last.copied().or_else(|| match self.rng.u32(..16) {
            0 | 1 => self.rng.choice(self.recent),
            2 => Some(self.rng.i128(0..4 << self.magnitude)),
            _ => None,
        });
        let value = number.map(Scalar::Number).filter(|value| domain.contains(value));
        let value = value.unwrap_or_else(|| self.candidate(domain, state));
        if let Scalar::Number(number) = value {
            self.last_drawn.insert(site, number);
            self.recent.rotate_right(1);
            self.recent[0] = number;
        }
        value
    }

    /// One of the values that [`explore`](crate::explore) would try, and more often a small one.
    fn candidate(&mut self, domain: &Domain, state: &State) -> Scalar {
        if domain.ty == Type::Task {
            self.candidates.remove(domain);
        }
        let list = || all_values(domain).unwrap_or_else(|| self.dictionary.sample(domain, state));
        let candidates = self.candidates.entry(domain.clone()).or_insert_with(list);
        let simplest = candidates.len().min(2 << self.rng.u32(..=self.magnitude));
        candidates[self.rng.usize(..simplest)].clone()
    }
}
