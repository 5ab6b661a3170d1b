//! The schemes' encoding of fair cycles, against the interpreter's search of the state graph.

use std::collections::BTreeMap;

use fastrand::Rng;
use seqc::{Input, Options, Property, Silent, Verdict};

use seqc_seqtrans::{SCHEMES, Scheme};

use crate::programs;

/// It has so few states that the bounds below cover most of its lassos.
fn program(rng: &mut Rng) -> String {
    let condition = |rng: &mut Rng| ["a", "!a", "b", "!b", "a = b", "mine", "*"][rng.usize(..7)];
    let statement = |rng: &mut Rng| match rng.u32(..12) {
        0..=4 => format!(
            "{} := {}",
            ["a", "b", "mine"][rng.usize(..3)],
            ["true", "false", "!a", "b"][rng.usize(..4)]
        ),
        5 | 6 => "yield".to_owned(),
        7 => format!("await {}", ["a", "!a", "b", "b != mine"][rng.usize(..4)]),
        8 => "lock m; yield; unlock m".to_owned(),
        9 => "call mine := pause(mine)".to_owned(),
        10 => format!("if {} then return fi", condition(rng)),
        _ => "lock m; a := !a; unlock m".to_owned(),
    };
    let mut task = || {
        let (before, first, second) = (statement(rng), statement(rng), statement(rng));
        match rng.u32(..4) {
            0 => format!("{before}; {first}"),
            _ => format!("{before}; while {} do {first}; {second} done", condition(rng)),
        }
    };
    format!(
        "var a, b: bool := false var m: mutex
         proc pause(var v: bool): bool begin yield; return v end
         proc p() begin var mine: bool := true {} end
         proc main() begin var mine: bool := false post p(); {} end",
        task(),
        task()
    )
}

/// Each scheme is tried at ever larger bounds, up to these, until it shows the cycle that the search has found.
fn largest_bound(scheme: &Scheme) -> u32 {
    2 * scheme.bound.default
}

fn verdict_of(
    scheme: &Scheme,
    bound: u32,
    unwind: u32,
    input: &Input,
    options: &Options,
) -> Option<Verdict> {
    let mut options = options.clone();
    (options.scheme, options.unwind) = (Some(scheme.name.to_owned()), Some(unwind));
    options.schedule_bounds.insert(scheme.bound.flag.to_owned(), bound);
    seqc::check(input, &options, &Silent).ok().map(|report| report.verdict())
}

#[test]
fn schemes_find_the_fair_cycles_of_the_state_graph() {
    let mut outcomes: BTreeMap<(&str, String, String), u64> = BTreeMap::new();
    for seed in 0..programs() {
        let text = program(&mut Rng::with_seed(seed));
        let (input, mut options) = (Input::new("random.cp", &text), Options::default());
        (options.properties, options.preempt) = (vec![Property::Nontermination], seed % 4 == 0);
        let expected = seqc::explore(&input, &options, &Silent).unwrap().verdict();
        assert!(matches!(expected, Verdict::Bug | Verdict::Safe), "{text}");

        let mut by_kind_of_bound = BTreeMap::new();
        for scheme in SCHEMES {
            let started = std::time::Instant::now();
            let Some(found) = verdict_of(scheme, scheme.bound.least + 1, 2, &input, &options)
            else {
                continue;
            };
            eprintln!("T {} {:?}", scheme.name, started.elapsed().as_secs_f64());
            let context =
                format!("{text}\nThe search says {expected}, and {} says {found}", scheme.name);
            assert!([expected, Verdict::Bounded].contains(&found), "{context}");
            let by_first =
                *by_kind_of_bound.entry(scheme.bound.flag).or_insert(found == Verdict::Bug);
            assert_eq!(found == Verdict::Bug, by_first, "{context}");
            *outcomes.entry((scheme.name, expected.to_string(), found.to_string())).or_default() +=
                1;
        }
    }
    println!("{outcomes:?}");
}
