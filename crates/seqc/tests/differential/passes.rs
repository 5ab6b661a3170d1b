//! The optimisation passes and `--part` change no result at any bound.

use std::collections::BTreeMap;

use fastrand::Rng;
use seqc::{Input, Options, Property, Silent, Target, Verdict};
use seqc_seqtrans::Passes;

use crate::locking::{C, CP, Syntax};
use crate::{Bound, Case, generate, programs};

/// How many assertions are tried in each program, in search of one that takes many rounds to break.
const TARGETS: usize = 5;

fn random_case(syntax: &Syntax, seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let mut options = Options::default();
    options.unwind = Some(2);
    options.preempt = rng.u32(..4) == 0;
    options.properties = match rng.u32(..8) {
        0 => vec![Property::Deadlock],
        1 | 2 => vec![Property::Race],
        3 => vec![Property::Assert, Property::Deadlock, Property::Runtime],
        4 => vec![Property::Runtime],
        _ => vec![Property::Assert],
    };
    let template = syntax.program(&mut rng);
    let targets = if options.properties.contains(&Property::Assert) { TARGETS } else { 1 };
    let candidates = (0..targets).map(|_| {
        let equals = if syntax.file == CP.file { "=" } else { "==" };
        let sum = ["x", "y", "x + 2 * y"][rng.usize(..3)];
        let text = template.replace(generate::TARGET, &format!("{sum} {equals} {}", rng.u32(..6)));
        Case { file: syntax.file, text, options: options.clone() }
    });
    candidates.max_by_key(|case| case.least(Bound::Rounds)).unwrap()
}

fn emitted(case: &Case, without: Option<&str>) -> String {
    let (input, mut options) = case.at(Bound::Rounds, 3);
    options.emit = Some(Target::C);
    options.no_optimize.extend(without.map(str::to_owned));
    seqc::translate(&input, &options, &Silent).unwrap().text().to_owned()
}

fn compare_programs(syntax: &Syntax, count: u64) {
    let mut seen: BTreeMap<String, u64> = BTreeMap::new();
    let passes = Passes::names();
    for seed in 0..count {
        let mut case = random_case(syntax, seed);
        let (least, outcomes) = case.compare_around_least(Bound::Rounds);
        case.compare_around_least(Bound::Delays);

        // With no scheme named, the program may be found harmless before any translation.
        let (input, options) = case.at(Bound::Rounds, 1);
        if seqc::check(&input, &options, &Silent).unwrap().verdict() == Verdict::Safe {
            // The search keeps to the unwinding bound, which the analysis needs none of.
            let is_confirmed = matches!(case.unscheduled(), Verdict::Safe | Verdict::Bounded);
            assert!(is_confirmed, "{}\n{options:?}", case.text);
        }

        let pass = passes[seed as usize % passes.len()];
        let optimized = emitted(&case, None);
        let at_work = passes.iter().filter(|pass| emitted(&case, Some(pass)) != optimized);
        let at_work = at_work.map(|pass| pass.to_string());
        for what in outcomes.into_iter().chain(at_work).chain([format!("{least:?}")]) {
            *seen.entry(what).or_default() += 1;
        }
        case.options.no_optimize = vec![if seed % 9 == 8 { "all" } else { pass }.to_owned()];
        case.compare_around_least(Bound::Rounds);
    }

    println!("{count} programs as {}: {seen:?}", syntax.file);
    let outcomes = ["assert", "race", "safe", "bounded", "Some(1)", "Some(2)", "Some(3)", "None"];
    for what in passes.into_iter().chain(outcomes) {
        assert!(seen.contains_key(what), "no program shows `{what}`");
    }
}

#[test]
fn passes_keep_the_bounds_exact_on_cp() {
    compare_programs(&CP, programs());
}

#[test]
fn passes_keep_the_bounds_exact_on_c() {
    compare_programs(&C, programs() / 2);
}

fn failing_parts(input: &Input, options: &Options, count: u32) -> usize {
    let fails = |index: &u32| {
        let mut options = options.clone();
        options.part = Some(format!("{index}/{count}").parse().unwrap());
        let report = seqc::check(input, &options, &Silent).unwrap();
        assert!(matches!(report.verdict(), Verdict::Bug | Verdict::Bounded), "{report}");
        report.verdict() == Verdict::Bug
    };
    (1..=count).filter(fails).count()
}

#[test]
fn the_parts_together_find_what_the_whole_does() {
    for seed in 0..programs() / 2 {
        let case = if seed % 2 == 0 { random_case(&CP, seed) } else { Case::random(seed) };
        let least = case.least(Bound::Rounds);
        let (input, options) = case.at(Bound::Rounds, least.unwrap_or(2));
        let found = failing_parts(&input, &options, 2 + seed as u32 % 7);
        assert_eq!(found > 0, least.is_some(), "{}\n{options:?}", case.text);
    }
}

#[test]
fn a_bug_with_one_schedule_is_in_one_part() {
    for seed in 0..programs() / 4 {
        // Every segment is needed, in a fixed order that takes all the rounds.
        let mut rng = Rng::with_seed(seed);
        let mut steps = [Vec::new(), Vec::new()];
        let (mut step, rounds) = (0, rng.u32(1..=3));
        for task in (0..rounds).flat_map(|_| [0, 1]) {
            for _ in 0..rng.u32(1..=3) {
                steps[task]
                    .push(format!("assume step = {step}; step := step + 1; assert step < END"));
                step += 1;
            }
        }
        let [first, second] = steps.map(|steps| steps.join("; yield; "));
        let text = format!(
            "var step: u8 := 0 proc p() begin {second} end proc main() begin post p(); {first} end"
        );
        let input = Input::new("one.cp", text.replace("END", &step.to_string()));
        let mut options = Options::default();
        options.rounds = Some(rounds);
        assert_eq!(failing_parts(&input, &options, rng.u32(1..=16)), 1, "{text}");
    }
}
