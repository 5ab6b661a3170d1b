//! Random programs must get the same result from explicit search as from every scheme, at the same bounds.
//!
//! Replay keeps a faulty scheme from raising a false alarm. Only this test catches one that misses bugs.
//! `SEQC_PROGRAMS` sets how many programs to try, and `SEQC_VERIFIER` the verifier.

mod generate;
mod interface;

use std::collections::BTreeMap;
use std::env;

use clap::ValueEnum;
use fastrand::Rng;
use seqc::{Input, Options, Property, Report, Silent, Verdict, Verifier};
use seqc_ir::Sources;
use seqc_seqtrans::{Census, Preemption, Unwinding, bound, prepare};
use serde_json::Value;

const LARGEST_BOUND: u32 = 4;
/// How many assertions are tried in each program, in search of one that takes many rounds to break.
const TARGETS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    Rounds,
    Delays,
}

impl Bound {
    fn least(self) -> u32 {
        u32::from(self == Bound::Rounds)
    }

    fn schemes(self) -> &'static [&'static str] {
        match self {
            Bound::Rounds => &["eager", "lazy"],
            Bound::Delays => &["delay"],
        }
    }
}

struct Case {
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
                text: template.replace(generate::TARGET, &target[rng.usize(..3)]),
                options: options.clone(),
            }
        });
        let with_depth = candidates.map(|case| (case.least(Bound::Rounds), case));
        with_depth.max_by_key(|(rounds, _)| *rounds).unwrap().1
    }

    fn at(&self, bound: Bound, value: u32) -> (Input, Options) {
        let mut options = self.options.clone();
        match bound {
            Bound::Rounds => options.rounds = Some(value),
            Bound::Delays => options.delays = Some(value),
        }
        (Input::new("random.cp", &self.text), options)
    }

    fn explore(&self, bound: Bound, value: u32) -> Report {
        let (input, options) = self.at(bound, value);
        seqc::explore(&input, &options, &Silent)
            .unwrap_or_else(|error| panic!("{error}\n{}", self.text))
    }

    fn least(&self, bound: Bound) -> Option<u32> {
        let fails = |&value: &u32| self.explore(bound, value).verdict() == Verdict::Bug;
        fails(&LARGEST_BOUND)
            .then(|| (bound.least()..LARGEST_BOUND).find(fails).unwrap_or(LARGEST_BOUND))
    }

    /// Returns what the search found.
    fn compare(&self, bound: Bound, value: u32, verifier: Option<Verifier>) -> Value {
        let expected = self.explore(bound, value);
        for scheme in bound.schemes() {
            let (input, mut options) = self.at(bound, value);
            options.scheme = Some(scheme.to_string());
            options.verifier = verifier;
            let found = seqc::check(&input, &options, &Silent).unwrap();
            assert!(
                expected.verdict() == Verdict::Unknown || agree(&json(&expected), &json(&found)),
                "{}\n{options:?}\n\nThe search says:\n{expected}\n{scheme} says:\n{found}",
                self.text
            );
        }
        json(&expected)
    }
}

fn is_small(text: &str, options: &Options) -> bool {
    let mut sources = Sources::default();
    let file = sources.add("random.cp", text);
    let compiled = seqc_frontend::compile_cp(&sources, file, "main");
    let program = compiled.program.unwrap_or_else(|| panic!("{text}\n{:?}", compiled.diagnostics));
    let preemption =
        if options.preempt { Preemption::EveryAccess } else { Preemption::Cooperative };
    let mut program = prepare(program, preemption);
    let loops = BTreeMap::new();
    bound(&mut program, &Unwinding { depth: options.unwind, constant_loops_in_full: false, loops });
    let Census { tasks, segments } = Census::of(&program);
    // The census counts the accesses within `atomic` too.
    tasks <= 5 && segments <= if options.properties.contains(&Property::Race) { 60 } else { 22 }
}

fn json(report: &Report) -> Value {
    serde_json::from_str(&report.to_json()).unwrap()
}

/// A bug is a bug. Without one, both must see the same cuts, and agree on whether an assertion is reached.
fn agree(a: &Value, b: &Value) -> bool {
    let summary = |result: &Value| {
        let cuts = result["cuts"].as_array().cloned().unwrap_or_default();
        let verdict = result["verdict"].as_str().unwrap().replace("safe", "bounded");
        (verdict, cuts, result.get("warnings").is_some())
    };
    summary(a) == summary(b)
}

#[test]
fn every_scheme_finds_exactly_what_explicit_search_finds() {
    let programs = env::var("SEQC_PROGRAMS").map_or(100, |count| count.parse().unwrap());
    let verifier =
        env::var("SEQC_VERIFIER").ok().map(|name| Verifier::from_str(&name, false).unwrap());
    let mut least_bounds: BTreeMap<(Bound, Option<u32>), u64> = BTreeMap::new();
    let mut outcomes: BTreeMap<String, u64> = BTreeMap::new();
    for seed in 0..programs {
        let case = Case::random(seed);
        for bound in [Bound::Rounds, Bound::Delays] {
            let least = case.least(bound);
            *least_bounds.entry((bound, least)).or_default() += 1;
            let clear = least.map_or(Some(LARGEST_BOUND - 1), |least| least.checked_sub(1));
            for value in least.into_iter().chain(clear.filter(|&value| value >= bound.least())) {
                let result = case.compare(bound, value, verifier);
                let outcome = result.get("property").unwrap_or(&result["verdict"]);
                *outcomes.entry(outcome.as_str().unwrap().to_owned()).or_default() += 1;
            }
        }
    }

    println!("{programs} programs\nleast bounds: {least_bounds:?}\noutcomes: {outcomes:?}");
    for bound in [Bound::Rounds, Bound::Delays] {
        for least in (1..=LARGEST_BOUND).map(Some).chain([None]) {
            assert!(
                least_bounds.contains_key(&(bound, least)),
                "no program has least {bound:?} {least:?}"
            );
        }
    }
    for outcome in ["assert", "deadlock", "runtime", "race", "bounded"] {
        assert!(outcomes.contains_key(outcome), "no program gives `{outcome}`");
    }
    let undecided = outcomes.get("unknown").copied().unwrap_or(0);
    assert!(undecided * 50 <= programs, "the search left {undecided} comparisons undecided");
}
