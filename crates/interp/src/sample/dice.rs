//! Draws arbitrary values.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use seqc_ir::{Program, Type};

use super::execution::Site;
use crate::Scalar;
use crate::domain::{Domain, landmarks};
use crate::state::State;

/// How many of the latest values may come up again elsewhere.
const ECHOES: usize = 8;
const MAX_REACH: u32 = 11;
const RUNS_PER_REACH: u32 = 32;

pub struct Dice {
    pub rng: Rng,
    landmarks: Vec<Scalar>,
    candidates: FxHashMap<Domain, Vec<Scalar>>,
    /// The number that each site drew last.
    habits: FxHashMap<Site, i128>,
    latest: [i128; ECHOES],
    /// A site keeps its habit, but for one throw in this many. That takes `while *` through many iterations.
    constancy: u32,
    /// A throw is from at most `2 << reach` of the simplest candidates.
    reach: u32,
    runs: u32,
}

impl Dice {
    pub fn new(program: &Program, rng: Rng) -> Dice {
        Dice {
            rng,
            landmarks: landmarks(program),
            candidates: FxHashMap::default(),
            habits: FxHashMap::default(),
            latest: [0; ECHOES],
            constancy: 1,
            reach: 0,
            runs: 0,
        }
    }

    /// Gives the dice a new bias, for a new run.
    pub fn load(&mut self) {
        self.habits.clear();
        self.constancy = if self.rng.bool() { 1 } else { 1 << self.rng.u32(1..=10) };
        // The first runs keep to small numbers, which make for short traces.
        self.runs = self.runs.saturating_add(1);
        self.reach = self.rng.u32(..=(1 + self.runs / RUNS_PER_REACH).min(MAX_REACH));
    }

    /// Frees a site of its habit, which did not lead on.
    pub fn forget(&mut self, site: Site) {
        self.habits.remove(&site);
    }

    pub fn throw(&mut self, domain: &Domain, site: Site, state: &State) -> Scalar {
        let habit = self.habits.get(&site).filter(|_| self.rng.u32(..self.constancy) > 0).copied();
        let number = habit.or_else(|| match self.rng.u32(..16) {
            0 | 1 => self.rng.choice(self.latest),
            2 => Some(self.rng.i128(0..4 << self.reach)),
            _ => None,
        });
        let value = number.map(Scalar::Number).filter(|value| domain.contains(value));
        let value = value.unwrap_or_else(|| self.candidate(domain, state));
        if let Scalar::Number(number) = value {
            self.habits.insert(site, number);
            self.latest.rotate_right(1);
            self.latest[0] = number;
        }
        value
    }

    /// One of the values that [`explore`](crate::explore) would try, and more often a small one.
    fn candidate(&mut self, domain: &Domain, state: &State) -> Scalar {
        if domain.ty == Type::Task {
            self.candidates.remove(domain);
        }
        let list = || domain.all().unwrap_or_else(|| domain.sample(&self.landmarks, state));
        let candidates = self.candidates.entry(domain.clone()).or_insert_with(list);
        let simplest = candidates.len().min(2 << self.rng.u32(..=self.reach));
        candidates[self.rng.usize(..simplest)].clone()
    }
}
