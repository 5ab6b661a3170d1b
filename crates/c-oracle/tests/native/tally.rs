//! Counts what was checked, so that a run cannot pass by checking little.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;

use crate::compare::Stop;
use crate::program::Program;
use crate::question::Question;
use crate::table::Feature;

/// Of all programs, at most one in so many may be skipped, and may have a bug that is excused.
const SKIPPED_SHARE: usize = 25;
const EXCUSED_SHARE: usize = 8;

/// So many disagreements are printed with their programs.
const LISTINGS: usize = 3;

/// A way in which seqc and native runs have agreed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    OutcomeAllowed,
    DeadlockFound,
    RaceFound,
    NoRace,
    OutcomeReproduced,
    DeadlockReproduced,
    RaceReproduced,
    OutcomeOfScheme,
}

/// Those that a run of some hundred programs is sure to make.
const REQUIRED: [Check; 7] = [
    Check::OutcomeAllowed,
    Check::DeadlockFound,
    Check::RaceFound,
    Check::NoRace,
    Check::OutcomeReproduced,
    Check::DeadlockReproduced,
    Check::OutcomeOfScheme,
];

#[derive(Default)]
pub struct Tally {
    is_single: bool,
    programs: usize,
    checks: BTreeMap<Check, usize>,
    /// The bugs that were reproduced, but not at the first attempt.
    retried: usize,
    /// The bugs that were not reproduced, by the reason why they need not be.
    excuses: BTreeMap<String, usize>,
    /// The seeds of the programs that were skipped, and of those that disagree, by reason and feature.
    skipped: BTreeMap<String, Vec<u64>>,
    disagreements: BTreeMap<String, Vec<u64>>,
    /// The features of the programs that passed.
    features: BTreeSet<String>,
}

impl Tally {
    pub fn of(programs: u64) -> Tally {
        Tally { is_single: programs == 1, ..Tally::default() }
    }

    pub fn count(&mut self, check: Check) {
        *self.checks.entry(check).or_default() += 1;
    }

    pub fn count_reproduction(&mut self, check: Check, attempt: u32) {
        self.count(check);
        self.retried += usize::from(attempt > 0);
    }

    pub fn excuse(&mut self, reason: &str) {
        *self.excuses.entry(reason.to_owned()).or_default() += 1;
    }

    pub fn add_program(
        &mut self,
        program: &Program,
        question: &Question,
        result: Result<(), Stop>,
    ) {
        self.programs += 1;
        let (seed, first) = (program.seed, &program.features[0].name);
        let (seeds, kind, particulars) = match result {
            Ok(()) => {
                return self.features.extend(program.features.iter().map(|it| it.name.clone()));
            }
            Err(Stop::Skips(reason)) => (&mut self.skipped, reason, None),
            Err(Stop::Disagrees(kind, it)) => (&mut self.disagreements, kind.to_owned(), Some(it)),
        };
        // A program that is skipped is listed only if it was asked for alone.
        if self.is_single || particulars.is_some() && total(seeds) < LISTINGS {
            let (listing, particulars) =
                (question.listing(&program.text()), particulars.unwrap_or_default());
            eprintln!("{listing}/* Seed {seed}: {kind}.\n{particulars} */\n");
        }
        seeds.entry(format!("{kind} ({first})")).or_default().push(seed);
    }

    pub fn assert_agreement(&self) {
        assert!(self.disagreements.is_empty(), "seqc and native runs disagree");
    }

    pub fn assert_coverage(&self, features: &[&Feature]) {
        assert!(total(&self.skipped) * SKIPPED_SHARE <= self.programs, "too many were skipped");
        let excused: usize = self.excuses.values().sum();
        assert!(excused * EXCUSED_SHARE <= self.programs, "too many bugs were excused");
        for check in REQUIRED {
            assert!(self.checks.contains_key(&check), "the check {check:?} never ran");
        }
        for Feature { name, .. } in features {
            assert!(self.features.contains(name), "no program with the feature {name} was checked");
        }
    }
}

fn total(seeds: &BTreeMap<String, Vec<u64>>) -> usize {
    seeds.values().map(Vec::len).sum()
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:6} programs", self.programs)?;
        for (check, count) in &self.checks {
            writeln!(f, "{count:6} {check:?}")?;
        }
        writeln!(f, "{:6} reproduced at a later attempt", self.retried)?;
        for (reason, count) in &self.excuses {
            writeln!(f, "{count:6} excused, {reason}")?;
        }
        for (title, all) in [("skipped", &self.skipped), ("DISAGREE", &self.disagreements)] {
            writeln!(f, "{:6} {title} in all", total(all))?;
            for (reason, seeds) in all {
                let some = seeds.iter().take(5).join(" ");
                writeln!(f, "{:6} {title}, {reason}: seeds {some}", seeds.len())?;
            }
        }
        Ok(())
    }
}
