//! The schemes' encoding of fair cycles, against the interpreter's search of the state graph.

use std::collections::BTreeMap;

use fastrand::Rng;
use seqc::{Input, Options, Property, Silent, Verdict};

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

#[test]
fn schemes_find_the_fair_cycles_of_the_state_graph() {
    let mut outcomes: BTreeMap<(String, String), u64> = BTreeMap::new();
    for seed in 0..programs() {
        let text = program(&mut Rng::with_seed(seed));
        let (input, mut options) = (Input::new("random.cp", &text), Options::default());
        (options.properties, options.preempt) = (vec![Property::Nontermination], seed % 4 == 0);
        let expected = seqc::explore(&input, &options, &Silent).unwrap();
        assert!(matches!(expected.verdict(), Verdict::Bug | Verdict::Safe), "{text}\n{expected}");

        (options.rounds, options.unwind) = (Some(2), Some(2));
        let [lazy, eager] = ["lazy", "eager"].map(|scheme| {
            options.scheme = Some(scheme.to_owned());
            seqc::check(&input, &options, &Silent).unwrap()
        });
        for found in [&lazy, &eager] {
            let agrees = [expected.verdict(), Verdict::Bounded].contains(&found.verdict());
            assert!(agrees, "{text}\nThe search says:\n{expected}\nA scheme says:\n{found}");
        }
        assert_eq!(
            lazy.verdict() == Verdict::Bug,
            eager.verdict() == Verdict::Bug,
            "{text}\n{lazy}\n{eager}"
        );
        if expected.verdict() == Verdict::Bug && lazy.verdict() != Verdict::Bug {
            (options.rounds, options.unwind, options.scheme) =
                (Some(4), Some(4), Some("lazy".to_owned()));
            let deeper = seqc::check(&input, &options, &Silent).unwrap();
            assert_eq!(deeper.verdict(), Verdict::Bug, "{text}\n{expected}");
        }
        *outcomes
            .entry((expected.verdict().to_string(), lazy.verdict().to_string()))
            .or_default() += 1;
    }
    println!("{outcomes:?}");
    for (search, scheme) in [("bug", "bug"), ("safe", "safe"), ("safe", "bounded")] {
        assert!(outcomes.contains_key(&(search.to_owned(), scheme.to_owned())), "{outcomes:?}");
    }
}
