//! Spin locks that become waits, and tasks that are twins, change no result at any bound.

use fastrand::Rng;
use seqc::{Options, Property, Silent, Target};

use crate::{Bound, Case, programs};

/// `A` is an attempt to take the lock, which leaves `seen` zero if it succeeds.
const STATEMENTS: [&str; 12] = [
    "x := x + 1",
    "x := (x + y) % 3",
    "y := x",
    "assume x != 1",
    "yield",
    "A; yield; assume seen = 0",
    "A; yield; assume seen = 0; seen := x; yield; x := seen + 1; l := 0",
    "A; yield; if seen = 0 then x := x + 1; yield; l := 0 fi",
    "A; yield; if seen != 0 then y := 1 fi; assume seen = 0",
    "A; yield; assume l = 0; y := y + seen",
    "l := 0",
    "if x = 2 then l := 2 fi",
];

const ATTEMPTS: [&str; 4] = [
    "yield; seen := l; l := 1",
    "yield; seen := l; if l = 0 then l := 1 fi",
    "y := 2; seen := l; l := 1",
    "yield; seen := l; l := 1; y := 2",
];

const ENDS: [&str; 5] = [
    "yield",
    "join a; join b; join c",
    "join b; y := x; yield; join a; join c",
    "join c; yield; x := x + 2; yield; join a",
    "yield; l := 0; yield",
];

fn random_case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let statements = if rng.bool() { &STATEMENTS[..4] } else { &STATEMENTS };
    let mut body = || {
        [(); 2]
            .map(|()| rng.choice(statements).unwrap().replace('A', rng.choice(ATTEMPTS).unwrap()))
            .join("; ")
    };
    let procs = ["p", "q"].map(|name| format!("proc {name}() begin var seen: int {} end", body()));
    let [first, third] = [(); 2].map(|()| ["p", "p", "q"][rng.usize(..3)]);
    let template = format!(
        "var x, y, l: int := 0 {}
         proc main() begin
           var a, b, c: task
           post a := {first}(); {}; post b := p(); post c := {third}(); {};
           assert x + 2 * y != TOTAL
         end",
        procs.join("\n"),
        ["skip", "skip", "yield"][rng.usize(..3)],
        rng.choice(ENDS).unwrap(),
    );
    let mut options = Options::default();
    options.properties =
        vec![if rng.u32(..8) == 0 { Property::Deadlock } else { Property::Assert }];
    let text = template.replace("TOTAL", &rng.u32(..8).to_string());
    Case { file: "in.cp", text, options }
}

#[test]
fn waits_and_twins_keep_the_bound_exact() {
    let mut twins = 0;
    for case in (0..programs() * 6).map(random_case) {
        case.compare_around_least(Bound::Rounds);
        let (input, mut options) = case.at(Bound::Rounds, 3);
        options.emit = Some(Target::C);
        let translation = seqc::translate(&input, &options, &Silent).unwrap();
        twins += u32::from(translation.text().contains("twin_has_started"));
    }
    assert!(twins > 5, "{twins} programs have twins");
}
