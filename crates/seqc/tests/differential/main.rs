//! Random programs must get the same result from explicit search as from every scheme, at the same bounds.
//!
//! Replay keeps a faulty scheme from raising a false alarm. Only this test catches one that misses bugs.
//! `SEQC_PROGRAMS` sets how many programs to try, and `SEQC_VERIFIER` the verifier.

mod causes;
mod compositional;
mod crowds;
mod deadlocks;
mod generate;
mod horn;
mod interface;
mod invariants;
mod lassos;
mod locking;
mod messages;
mod mpi;
mod openmp;
mod orders;
mod param;
mod passes;
mod permissions;
mod proofs;
mod spins;
mod symbolic;
mod tasks;
mod trees;
mod weak_memory;

use std::collections::BTreeMap;
use std::env;
use std::ops::RangeInclusive;

use clap::ValueEnum;
use fastrand::Rng;
use seqc::{Input, Options, Property, Report, Silent, Verdict, Verifier};
use seqc_ir::{Preemption, Prepared, Sources, Spec};
use seqc_seqtrans::{Census, Unwinding, bound, prepare};
use serde_json::Value;

const LARGEST_BOUND: u32 = 4;
/// How many assertions are tried in each program, in search of one that takes many rounds to break.
const TARGETS: usize = 8;

/// A run-time error and a deadlock, which few random programs have.
const RARE_BUGS: [&str; 2] = [
    "var d: int := 1
     proc p() begin d := 0; yield; d := 1 end
     proc main() begin post p(); yield; d := 6 / d end",
    "var a, b: mutex
     proc p() begin lock b; lock a; unlock a; unlock b end
     proc main() begin post p(); lock a; lock b; unlock b; unlock a end",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    Rounds,
    Delays,
    Contexts,
    Pending,
    Phases,
    ReadyDelays,
}

impl Bound {
    fn least(self) -> u32 {
        u32::from(matches!(self, Bound::Rounds | Bound::Contexts | Bound::Phases))
    }

    fn largest(self) -> u32 {
        if self == Bound::Contexts { LARGEST_BOUND + 2 } else { LARGEST_BOUND }
    }

    fn schemes(self) -> &'static [&'static str] {
        match self {
            Bound::Rounds => &["eager", "lazy"],
            Bound::Delays => &["delay"],
            Bound::Contexts => &["lazy-contexts"],
            Bound::Pending => &["kiss"],
            Bound::Phases => &["phase"],
            Bound::ReadyDelays => &["wait-aware"],
        }
    }
}

struct Case {
    file: &'static str,
    text: String,
    options: Options,
}

impl Case {
    fn random(seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        let mut options = Options::default();
        options.unwind = Some(rng.u32(1..=2));
        options.preempt = rng.u32(..8) == 0;
        options.properties = match rng.u32(..8) {
            0 => vec![Property::Deadlock],
            1 | 2 => vec![Property::Assert, Property::Deadlock, Property::Runtime],
            _ => vec![Property::Assert],
        };
        let for_races = seed % 5 == 4;
        if for_races {
            options.preempt = true;
            options.properties.push(Property::Race);
        }
        let template = std::iter::repeat_with(|| generate::program(&mut rng, for_races))
            .find(|template| is_small(&template.replace(generate::TARGET, "x = y"), &options))
            .unwrap();
        let candidates = (0..rng.usize(1..=TARGETS)).map(|_| {
            let (x, y) = (rng.u32(..12), rng.u32(..12));
            let target =
                [format!("x = {x} & y = {y}"), format!("x = {x}"), format!("x + y = {}", x + y)];
            Case {
                file: "random.cp",
                text: template.replace(generate::TARGET, &target[rng.usize(..3)]),
                options: options.clone(),
            }
        });
        let with_depth = candidates.map(|case| (case.least(Bound::Rounds), case));
        with_depth.max_by_key(|(rounds, _)| *rounds).unwrap().1
    }

    fn with_rare_bugs() -> [Case; 2] {
        RARE_BUGS.map(|text| Case {
            file: "random.cp",
            text: text.to_owned(),
            options: Options::default(),
        })
    }

    fn at(&self, bound: Bound, value: u32) -> (Input, Options) {
        let mut options = self.options.clone();
        match bound {
            Bound::Rounds => options.rounds = Some(value),
            Bound::Delays => options.delays = Some(value),
            Bound::Contexts => options.contexts = Some(value),
            Bound::Pending => options.pending = Some(value),
            Bound::Phases => _ = options.schedule_bounds.insert("phases".to_owned(), value),
            Bound::ReadyDelays => {
                _ = options.schedule_bounds.insert("ready-delays".to_owned(), value)
            }
        }
        (Input::new(self.file, &self.text), options)
    }

    fn explore(&self, bound: Bound, value: u32) -> Report {
        let (input, options) = self.at(bound, value);
        seqc::explore(&input, &options, &Silent)
            .unwrap_or_else(|error| panic!("{error}\n{}", self.text))
    }

    fn least(&self, bound: Bound) -> Option<u32> {
        let fails = |&value: &u32| self.explore(bound, value).verdict() == Verdict::Bug;
        let largest = bound.largest();
        fails(&largest).then(|| (bound.least()..largest).find(fails).unwrap_or(largest))
    }

    /// Compares at the least bound that shows a bug, and one below. Returns that bound, and each outcome.
    fn compare_around_least(&self, bound: Bound) -> (Option<u32>, Vec<String>) {
        let verifier =
            env::var("SEQC_VERIFIER").ok().map(|name| Verifier::from_str(&name, false).unwrap());
        let least = self.least(bound);
        let clear = least.unwrap_or(bound.largest()).checked_sub(1);
        let values = least.into_iter().chain(clear.filter(|&value| value >= bound.least()));
        let outcomes = values.map(|value| {
            let result = self.compare(bound, value, verifier);
            let outcome = result.get("property").unwrap_or(&result["verdict"]).as_str().unwrap();
            if is_undecided(&result) { "undecided" } else { outcome }.to_owned()
        });
        (least, outcomes.collect())
    }

    /// What the search finds with no bound on schedules.
    fn unscheduled(&self) -> Verdict {
        let input = Input::new(self.file, &self.text);
        seqc::explore(&input, &self.options, &Silent).unwrap().verdict()
    }

    /// Returns what the search found.
    fn compare(&self, bound: Bound, value: u32, verifier: Option<Verifier>) -> Value {
        let expected = self.explore(bound, value);
        for scheme in bound.schemes() {
            let (input, mut options) = self.at(bound, value);
            options.scheme = Some(scheme.to_string());
            options.verifier = verifier;
            let found = seqc::check(&input, &options, &Silent)
                .unwrap_or_else(|error| panic!("{error}\n{}\n{options:?}", self.text));
            if found.verdict() == Verdict::Safe {
                // An oracle that cannot decide confirms nothing.
                let oracle = self.unscheduled();
                assert_eq!(
                    oracle,
                    Verdict::Safe,
                    "{}\n{options:?}\n{scheme} says:\n{found}",
                    self.text
                );
                continue;
            }
            assert!(
                is_undecided(&json(&expected)) || agree(&json(&expected), &json(&found)),
                "{}\n{options:?}\n\nThe search says:\n{expected}\n{scheme} says:\n{found}",
                self.text
            );
        }
        json(&expected)
    }
}

fn is_small(text: &str, options: &Options) -> bool {
    let Census { tasks, segments, .. } = census(text, options);
    // The census counts the accesses within `atomic` too.
    tasks <= 5 && segments <= if options.properties.contains(&Property::Race) { 60 } else { 22 }
}

fn census(text: &str, options: &Options) -> Census {
    Census::of(&prepared(text, options))
}

fn prepared(text: &str, options: &Options) -> Prepared {
    let mut sources = Sources::default();
    let file = sources.add("random.cp", text);
    let compiled = seqc_frontend::compile_cp(&sources, file, "main");
    let source = compiled.source.unwrap_or_else(|| panic!("{text}\n{:?}", compiled.diagnostics));
    let preemption =
        if options.preempt { Preemption::EveryAccess } else { Preemption::Cooperative };
    let Options { memory_model, missed_writes, .. } = *options;
    let spec = Spec { memory_model, missed_writes, ..Spec::of(&options.properties) };
    let mut program = prepare(source.program, preemption, spec, &|_, _| ());
    let loops = BTreeMap::new();
    bound(
        &mut program,
        &Unwinding { depth: options.unwind, constant_loops_in_full: false, loops },
        &|_, _| (),
    );
    program
}

fn json(report: &Report) -> Value {
    serde_json::from_str(&report.to_json()).unwrap()
}

/// A cut at something unmodelled is an answer, which schemes must give too.
fn is_undecided(result: &Value) -> bool {
    result["verdict"] == "unknown" && result.get("cuts").is_none()
}

/// A bug is a bug. Without one, both must see the same cuts, and agree on whether an assertion is reached.
fn agree(a: &Value, b: &Value) -> bool {
    let summary = |result: &Value| {
        let mut cuts = result["cuts"].as_array().cloned().unwrap_or_default();
        // Such a cut is listed only where it alone stands against `safe`.
        cuts.retain(|cut| cut["kind"] != "runtime");
        let verdict = result["verdict"].as_str().unwrap().replace("safe", "bounded");
        let warnings =
            result["warnings"].to_string().replace("by any execution", "within these bounds");
        (verdict, cuts, warnings)
    };
    summary(a) == summary(b)
}

fn programs() -> u64 {
    env::var("SEQC_PROGRAMS").map_or(100, |count| count.parse().unwrap())
}

/// The programs must have bugs at each of the given values of each bound, and of each property.
fn compare_random_programs(bounds: &[(Bound, RangeInclusive<u32>)]) {
    let mut least_bounds: BTreeMap<(Bound, Option<u32>), u64> = BTreeMap::new();
    let mut outcomes: BTreeMap<(Bound, String), u64> = BTreeMap::new();
    let cases = (0..programs()).map(Case::random).chain(Case::with_rare_bugs());
    for (case, number) in cases.zip(0..) {
        // The formula for one stack grows exponentially with the tasks. `trees` has more of them, and shorter ones.
        let Census { tasks, segments, .. } = census(&case.text, &case.options);
        let room = if case.options.properties.contains(&Property::Deadlock) { 1000 } else { 4000 };
        let suits_a_stack = segments.pow(tasks - 1) <= room;
        let is_due = |bound| match bound {
            Bound::Pending => suits_a_stack,
            // `messages` has more programs for these.
            Bound::Phases => number % 4 == 0 || number >= programs(),
            _ => true,
        };
        for &(bound, _) in bounds.iter().filter(|it| is_due(it.0)) {
            let (least, found) = case.compare_around_least(bound);
            *least_bounds.entry((bound, least)).or_default() += 1;
            found.into_iter().for_each(|it| *outcomes.entry((bound, it)).or_default() += 1);
        }
    }

    println!("{} programs\nleast bounds: {least_bounds:?}\noutcomes: {outcomes:?}", programs());
    for (bound, values) in bounds.iter().cloned() {
        for least in values.map(Some).chain([None]) {
            assert!(
                least_bounds.contains_key(&(bound, least)),
                "no program has least {bound:?} {least:?}"
            );
        }
        let count = |outcome: &str| outcomes.get(&(bound, outcome.to_owned())).map_or(0, |n| *n);
        for outcome in ["assert", "deadlock", "runtime", "race", "bounded"] {
            assert!(count(outcome) > 0, "no program gives `{outcome}` under {bound:?}");
        }
        let undecided = count("undecided");
        assert!(undecided * 100 <= programs(), "the search left {undecided} comparisons undecided");
    }
}

#[test]
fn every_scheme_finds_exactly_what_explicit_search_finds() {
    compare_random_programs(&[
        (Bound::Rounds, 1..=4),
        (Bound::Delays, 1..=4),
        (Bound::Contexts, 2..=6),
        (Bound::Pending, 1..=2),
        (Bound::Phases, 2..=4),
    ]);
}
