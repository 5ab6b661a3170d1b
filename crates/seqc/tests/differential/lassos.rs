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

fn verdict_of(
    scheme: &Scheme,
    bound: u32,
    unwind: u32,
    input: &Input,
    options: &Options,
) -> Verdict {
    let mut options = options.clone();
    (options.scheme, options.unwind) = (Some(scheme.name.to_owned()), Some(unwind));
    options.schedule_bounds.insert(scheme.bound.flag.to_owned(), bound);
    seqc::check(input, &options, &Silent).unwrap().verdict()
}

#[test]
fn every_scheme_finds_the_fair_cycles_of_the_state_graph() {
    let mut outcomes: BTreeMap<(&str, String, String), u64> = BTreeMap::new();
    for seed in 0..programs() {
        let text = program(&mut Rng::with_seed(seed));
        let (input, mut options) = (Input::new("random.cp", &text), Options::default());
        (options.properties, options.preempt) = (vec![Property::Nontermination], seed % 4 == 0);
        let expected = seqc::explore(&input, &options, &Silent).unwrap().verdict();
        assert!(matches!(expected, Verdict::Bug | Verdict::Safe), "{text}");

        let mut finds_bug_by_bound = BTreeMap::new();
        for scheme in SCHEMES {
            let found = verdict_of(scheme, scheme.bound.least + 1, 2, &input, &options);
            let context =
                format!("{text}\nThe search says {expected}, and {} says {found}", scheme.name);
            assert!([expected, Verdict::Bounded].contains(&found), "{context}");
            let is_bug = found == Verdict::Bug;
            assert_eq!(
                is_bug,
                *finds_bug_by_bound.entry(scheme.bound.flag).or_insert(is_bug),
                "{context}"
            );
            // On a stack, a task that is interrupted waits for the other's end, so some cycles fit no bound.
            if expected == Verdict::Bug && !is_bug && scheme.name != "kiss" {
                let shows_bug =
                    |bound: u32| verdict_of(scheme, bound, 3, &input, &options) == Verdict::Bug;
                assert!((2..=6).any(shows_bug), "{context}");
            }
            *outcomes.entry((scheme.name, expected.to_string(), found.to_string())).or_default() +=
                1;
        }
    }
    println!("{outcomes:?}");
    let required =
        SCHEMES.iter().flat_map(|it| [(it.name, "bug", "bug"), (it.name, "safe", "bounded")]);
    for (scheme, search, found) in required.chain([("lazy", "safe", "safe")]) {
        assert!(
            outcomes.contains_key(&(scheme, search.to_owned(), found.to_owned())),
            "{outcomes:?}"
        );
    }
}
