//! Structured parallelism: the interpreter must agree with a model of it, and each scheme with the interpreter.

mod generate;
mod model;

use std::collections::BTreeMap;
use std::iter::repeat_with;

use fastrand::Rng;
use seqc::{Input, MemoryModel, Options, Property, Report, Silent, Verdict};

use self::generate::{Kind, Program, Stmt};
use self::model::Outcomes;
use crate::{Bound, Case, agree, json, programs};

/// Few random programs have a task that never ends beside a failure, or a race across a whole `finish`.
const RARE_FOR_ONE_RUN: [&str; 2] = [
    "async begin var n: int := 0 while n >= 0 do n := n + 1 done end; assert i != 0",
    "async begin x := 1 end; finish begin skip end; x := 2",
];

/// Nor two delays of tasks whose waits are over, or a failure just as a parent comes to a wait.
const RARE_AT_WAITS: [&str; 2] = [
    "var x: bool := false
     proc set() begin await true; x := true end
     proc main() begin post set(); post set(); async begin assert x end end",
    "var x: bool := false
     invariant !x
     proc main() begin async begin async begin skip end; x := true; await true end; yield end",
];

fn case(program: &Program, properties: &[Property], last: &str, claim: &str) -> Case {
    let mut options = Options::default();
    options.properties = properties.to_vec();
    Case { file: "random.cp", text: program.text(last) + claim, options }
}

impl Case {
    fn searched(&self) -> Report {
        let report = seqc::explore(&Input::new(self.file, &self.text), &self.options, &Silent);
        report.unwrap_or_else(|error| panic!("{error}\n{}", self.text))
    }

    fn checked(&self, scheme: Option<&str>) -> Report {
        let mut options = self.options.clone();
        (options.scheme, options.jobs) = (scheme.map(str::to_owned), Some(1));
        let report = seqc::check(&Input::new(self.file, &self.text), &options, &Silent);
        report.unwrap_or_else(|error| panic!("{error}\n{}", self.text))
    }

    #[track_caller]
    fn expect(&self, report: &Report, is_bug: bool) {
        let expected = if is_bug { Verdict::Bug } else { Verdict::Safe };
        assert_eq!(report.verdict(), expected, "{}\n{:?}\n{report}", self.text, self.options);
    }
}

/// How often each thing was seen.
#[derive(Debug, Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, what: impl ToString) {
        *self.0.entry(what.to_string()).or_default() += 1;
    }

    #[track_caller]
    fn requires(&self, all: &[&str]) {
        println!("{self:?}");
        all.iter().for_each(|it| assert!(self.0.contains_key(*it), "no `{it}` in {self:?}"));
    }
}

#[test]
fn the_interpreter_reaches_what_the_model_does() {
    let mut tally = Tally::default();
    for seed in 0..2 * programs() {
        let mut rng = Rng::with_seed(seed);
        let is_preemptive = seed % 8 == 0;
        let program = generate::program(
            &mut rng,
            Kind::Mixed,
            if is_preemptive { 6 } else { 14 },
            if is_preemptive { 2 } else { 4 },
        );
        let Outcomes { values, deadlocks, .. } = program.outcomes(is_preemptive);
        tally.add(if deadlocks { "deadlock" } else { "no deadlock" });
        let is_known = Vec::from_iter(values.iter().map(|it| format!("x = {it}"))).join(" | ");
        let avoided = rng
            .choose_multiple(&values, 3)
            .into_iter()
            .map(|it| (Property::Assert, format!("x != {it}"), true));
        let others = [
            (Property::Assert, is_known, false),
            (Property::Deadlock, "true".to_owned(), deadlocks),
        ];
        for (property, claim, is_bug) in avoided.chain(others) {
            let mut case = case(&program, &[property], "", &format!("invariant {claim}"));
            case.options.preempt = is_preemptive;
            case.expect(&case.searched(), is_bug);
        }
    }
    tally.requires(&["deadlock", "no deadlock"]);
}

#[test]
fn races_and_conflicting_permissions_are_those_of_the_model() {
    let mut tally = Tally::default();
    for seed in 0..programs() {
        let (kind, size) = if seed % 4 == 0 { (Kind::Mixed, 6) } else { (Kind::Permits, 8) };
        let program = generate::program(&mut Rng::with_seed(seed), kind, size, 2);
        let case = case(&program, &[Property::Race], "", "");
        let found = case.searched();
        case.expect(&found, program.outcomes(true).has_race);
        let result = json(&found);
        let outcome = result.get("kind").unwrap_or(&result["verdict"]).as_str().unwrap();
        assert_eq!(
            outcome == "permission_conflict",
            result.get("permissions").is_some(),
            "{found}"
        );
        tally.add(outcome);
        if seed % 10 == 1 {
            case.compare_around_least(Bound::Rounds);
        }
    }
    tally.requires(&["data_race", "permission_conflict", "safe"]);
}

#[test]
fn every_scheme_takes_the_constructs() {
    let mut tally = Tally::default();
    for seed in 0..programs() / 15 {
        let mut rng = Rng::with_seed(seed);
        let program = generate::program(&mut rng, Kind::Mixed, 7, 2);
        let value = *rng.choice(&program.outcomes(false).values).unwrap();
        let mut case = case(&program, &[Property::Assert], &format!("assert x != {value}"), "");
        case.options.unwind = Some(2);
        for bound in [Bound::Rounds, Bound::Delays, Bound::Contexts, Bound::Pending, Bound::Phases]
        {
            case.compare_around_least(bound).1.into_iter().for_each(|it| tally.add(it));
        }
    }
    tally.requires(&["assert", "bounded"]);
}

#[test]
fn ready_delays_find_exactly_what_explicit_search_finds() {
    let mut tally = Tally::default();
    let nested = (0..programs() / 5).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let is_weak = seed % 10 == 0;
        let program = generate::program(
            &mut rng,
            Kind::Mixed,
            if is_weak { 5 } else { 10 },
            if is_weak { 2 } else { 3 },
        );
        let mut case = case(&program, &[Property::Assert], "", "");
        case.options.unwind = Some(2);
        if is_weak {
            (case.options.memory_model, case.options.store_buffer) = (MemoryModel::Tso, Some(1));
        }
        // Of all values, the one that takes the most delays.
        let candidates = program.outcomes(false).values.into_iter().map(|value| Case {
            text: program.text("") + &format!("invariant x != {value}"),
            options: case.options.clone(),
            ..case
        });
        candidates.max_by_key(|it| it.least(Bound::ReadyDelays)).unwrap()
    });
    let rare = RARE_AT_WAITS.map(|text| Case {
        file: "random.cp",
        text: text.to_owned(),
        options: Options::default(),
    });
    let general = (programs() / 10..programs() / 5).map(Case::random);
    for case in nested.chain(general).chain(Case::with_rare_bugs()).chain(rare) {
        let (least, outcomes) = case.compare_around_least(Bound::ReadyDelays);
        outcomes.into_iter().chain([format!("{least:?}")]).for_each(|it| tally.add(it));
        if least.is_some() && case.least(Bound::Delays).is_none_or(|it| Some(it) > least) {
            tally.add("fewer than --delays");
        }
    }
    tally.requires(&[
        "Some(0)",
        "Some(1)",
        "Some(2)",
        "None",
        "deadlock",
        "race",
        "fewer than --delays",
    ]);
}

#[test]
fn one_depth_first_run_finds_what_all_schedules_do() {
    let mut tally = Tally::default();
    let random = (0..2 * programs())
        .map(|seed| generate::program(&mut Rng::with_seed(seed), Kind::Wild, 7, 3));
    let rare =
        RARE_FOR_ONE_RUN.map(|text| Program { main: vec![Stmt::Text(text.to_owned())], inputs: 0 });
    for (program, count) in rare.into_iter().chain(random).zip([4, 1].into_iter().cycle()) {
        let properties = [Property::Race, Property::Assert, Property::Deadlock, Property::Runtime];
        let mut case = case(&program, &properties[..count], "", "");
        case.options.unwind = Some(2);
        let (expected, found) = (case.searched(), case.checked(Some("depth-first")));
        let is_sound = found.verdict() != Verdict::Safe || expected.verdict() == Verdict::Safe;
        // The run does not look for an assertion where the verdict needs none.
        let [mut searched, mut run] = [&expected, &found].map(json);
        (searched["warnings"], run["warnings"]) = Default::default();
        assert!(
            is_sound && agree(&searched, &run),
            "{}\nThe search says:\n{expected}\nThe run says:\n{found}",
            case.text
        );
        tally.add(run.get("property").unwrap_or(&run["verdict"]).as_str().unwrap());
    }
    tally.requires(&["race", "assert", "safe", "bounded"]);
}

#[test]
fn a_concrete_run_clears_exactly_the_programs_without_a_race() {
    let mut tally = Tally::default();
    for seed in 0..3 * programs() {
        let program = generate::program(&mut Rng::with_seed(seed), Kind::Structured, 7, 3);
        let case = case(&program, &[Property::Race], "", "");
        let (found, has_race) = (case.checked(None), program.outcomes(true).has_race);
        case.expect(&found, has_race);
        let method = json(&found)["method"].as_str().unwrap().to_owned();
        let is_decided = ["depth-first run", "static analysis"].contains(&&*method);
        let is_hard = program.inputs > 0 || !case.text.contains("finish");
        assert!(has_race || is_hard || is_decided, "{}\n{found}", case.text);
        tally.add(if has_race { "race" } else { &method });
    }
    tally.requires(&["race", "depth-first run"]);
}

#[test]
fn determinism_is_that_of_the_model() {
    let mut tally = Tally::default();
    for seed in 0..programs() / 4 {
        let (kind, mut rng) =
            ([Kind::Mixed, Kind::Structured][seed as usize % 2], Rng::with_seed(seed));
        // Most have no input, and a race.
        let is_wanted = |it: &Program| match seed % 6 {
            0 | 1 => true,
            2 => !it.outcomes(true).has_race && it.outcomes(true).is_nondeterministic,
            _ => it.inputs > 0 && !it.outcomes(true).is_nondeterministic,
        };
        let program =
            repeat_with(|| generate::program(&mut rng, kind, 6, 2)).find(is_wanted).unwrap();
        let (outcomes, case) =
            (program.outcomes(true), case(&program, &[Property::Determinism], "", ""));
        let found = case.checked(None);
        case.expect(&case.searched(), outcomes.is_nondeterministic);
        case.expect(&found, outcomes.is_nondeterministic);
        let result = json(&found);
        if kind == Kind::Structured && outcomes.values.len() > 1 {
            assert_eq!(
                result["reason"].as_str().is_some_and(|it| it.contains("one depth-first run")),
                !outcomes.has_race,
                "{}\n{found}",
                case.text
            );
        }
        let race = if outcomes.has_race { "a race" } else { "no race" };
        tally.add(format!("{} with {race}", found.verdict()));
        tally.add(format!("{} with {} inputs", found.verdict(), program.inputs));
        if seed % 15 == 2 {
            case.compare_around_least(Bound::Rounds);
        }
    }
    tally.requires(&[
        "bug with a race",
        "bug with no race",
        "safe with a race",
        "safe with no race",
        "safe with 1 inputs",
    ]);
}
