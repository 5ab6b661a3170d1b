//! No program in which explicit search finds a bug is proved, whatever its clauses say.
//!
//! A program drawn at random is seldom close to a proof, and then a faulty rule does not show. So the test starts from
//! proved programs, changes one part at a time, and goes on from each that is still proved.
//!
//! The obligations go to the built-in verifier, which is quick. It covers fewer integers than Boogie does, so it
//! proves all that Boogie would.

use fastrand::Rng;
use seqc::{Input, Options, Property, Silent, Verdict};
use seqc_ir::{Outcome, Sources, Spec};
use seqc_seqtrans::{Preemption, modular, prepare};

use crate::programs;

const TEMPLATE: &str = "
var x: int := 0 var g: int := 0 GUARD var m: mutex
INVARIANT
proc f(): (r: int) STEP begin BODY end
proc p() REQUIRES RELY begin var t: int := 0 ENTER; t := READ; DURING; assert FACT; AFTER; if holder(m) = self then unlock m fi end
proc main() OWN_RELY begin var t: int := 0 BEFORE; POST; NEXT; LAST end";

const STATEMENTS: &[&str] = &[
    "skip",
    "yield",
    "x := x + 1",
    "yield; x := 1",
    "yield; g := g + 1",
    "x := x + 1; yield; x := x + 1",
    "lock m; x := x + 1; unlock m",
    "lock m; g := g + 1; unlock m",
    "await x > 0",
    "call f()",
    "call t := f()",
    "while * do assert t = x; t := t + 1 done",
    "while * do assert t = x; g := g + 1; yield done",
    "while * do yield done",
    "while * invariant x >= t do x := x + 1; yield done",
    "while * invariant holder(m) = self do unlock m; lock m done",
    "while * do atomic begin x := x + 1 end done",
];

/// Each part of the template, and what may stand there. The first is the default.
const PARTS: [(&str, &[&str]); 16] = [
    ("GUARD", &["", "guarded_by m"]),
    (
        "INVARIANT",
        &[
            "",
            "invariant x >= 0",
            "invariant x <= 1",
            "invariant x >= g",
            "invariant !held(m) => x = g",
        ],
    ),
    (
        "STEP",
        &[
            "",
            "atomic x = old(x) + 1",
            "atomic x >= old(x)",
            "atomic x = old(x) & r = x",
            "atomic x = old(x) + 1 & r = old(x)",
        ],
    ),
    (
        "BODY",
        &[
            "r := x; x := x + 1",
            "yield; r := x; yield",
            "r := x; yield; x := r + 1",
            "r := x; x := x + 1; yield; r := x; x := x + 1",
            "while true do r := x; yield; if x = r then x := r + 1; return fi done",
            "r := x; x := x + 1; while * do yield; r := x; x := x + 1; yield done",
        ],
    ),
    ("REQUIRES", &["", "requires x = 0", "requires x > 0"]),
    ("OWN_RELY", &["", "rely x = old(x)", "rely x >= old(x)"]),
    (
        "RELY",
        &[
            "",
            "rely x = old(x)",
            "rely x >= old(x)",
            "rely x <= old(x) + 1",
            "rely old(holder(m)) = self => x = old(x)",
        ],
    ),
    ("ENTER", &["skip", "lock m"]),
    ("READ", &["x", "g", "0"]),
    ("DURING", STATEMENTS),
    ("FACT", &["x = t", "g = t", "x >= t", "x <= t + 1", "x > 0"]),
    ("AFTER", STATEMENTS),
    ("BEFORE", STATEMENTS),
    ("POST", &["post p()", "post p(); post p()", "while * do post p() done"]),
    ("NEXT", STATEMENTS),
    ("LAST", &["skip", "t := x; yield; assert x = t", "t := x; yield; assert x >= t"]),
];

/// Proved programs whose assertion rests on some rule, as the parts that are not the default.
const STARTS: [&[(&str, &str)]; 6] = [
    &[],
    &[("REQUIRES", "requires x = 0"), ("RELY", "rely x = old(x)"), ("READ", "0")],
    &[
        ("REQUIRES", "requires x > 0"),
        ("BEFORE", "x := x + 1"),
        ("RELY", "rely x >= old(x)"),
        ("FACT", "x > 0"),
        ("NEXT", "yield"),
    ],
    &[
        ("GUARD", "guarded_by m"),
        ("ENTER", "lock m"),
        ("READ", "g"),
        ("FACT", "g = t"),
        ("DURING", "yield"),
        ("NEXT", "lock m; g := g + 1; unlock m"),
    ],
    &[
        ("STEP", "atomic x = old(x) + 1"),
        ("RELY", "rely old(holder(m)) = self => x = old(x)"),
        ("ENTER", "lock m"),
        ("DURING", "call f()"),
        ("FACT", "x <= t + 1"),
    ],
    &[
        ("STEP", "atomic x = old(x) + 1"),
        ("RELY", "rely x >= old(x)"),
        ("DURING", "call f()"),
        ("FACT", "x >= t"),
    ],
];

/// The last entry for a part counts.
fn program(parts: &[(&str, &str)]) -> String {
    let defaults = PARTS.iter().map(|&(name, options)| (name, options[0]));
    defaults.fold(TEMPLATE.to_owned(), |text, (name, default)| {
        text.replace(name, parts.iter().rfind(|it| it.0 == name).map_or(default, |it| it.1))
    })
}

fn is_proved(text: &str, preempt: bool) -> bool {
    let mut sources = Sources::default();
    let file = sources.add("random.cp", text);
    let compiled = seqc_frontend::compile_cp(&sources, file, "main");
    let program =
        compiled.source.unwrap_or_else(|| panic!("{text}\n{:?}", compiled.diagnostics)).program;
    let preemption = if preempt { Preemption::EveryAccess } else { Preemption::Cooperative };
    let program = prepare(program, preemption, Spec::default(), &|_, _| {});
    let obligations = modular::obligations(&program).unwrap();
    match seqc_bmc::verify(&obligations.program, 8, &|| false).unwrap().outcome {
        Outcome::Holds => true,
        Outcome::Fails(records) => obligations.unproved(&records).map(|_| false).unwrap(),
        Outcome::Unknown(reason) => panic!("{reason}\n{text}"),
    }
}

fn has_bug(text: &str, preempt: bool) -> bool {
    let mut options = Options::default();
    options.properties = vec![Property::Assert, Property::Runtime];
    (options.preempt, options.unwind, options.rounds) = (preempt, Some(2), Some(3));
    seqc::explore(&Input::new("random.cp", text), &options, &Silent).unwrap().verdict()
        == Verdict::Bug
}

#[test]
fn no_program_with_a_bug_is_proved() {
    let (mut proved, mut buggy) = (0, 0);
    for seed in 0..3 * programs() {
        let (mut rng, preempt) = (Rng::with_seed(seed), seed % 7 == 0);
        let mut parts = STARTS[seed as usize % STARTS.len()].to_vec();
        assert!(preempt || is_proved(&program(&parts), false), "{}", program(&parts));
        for _ in 0..12 {
            // A part with many options is changed more often.
            let changes =
                PARTS.iter().flat_map(|&(name, options)| options.iter().map(move |&it| (name, it)));
            parts.push(rng.choice(Vec::from_iter(changes)).unwrap());
            let text = program(&parts);
            let (is_proved, has_bug) = (is_proved(&text, preempt), has_bug(&text, preempt));
            assert!(!(is_proved && has_bug), "seed {seed}, with preemption: {preempt}{text}");
            (proved, buggy) = (proved + u64::from(is_proved), buggy + u64::from(has_bug));
            parts.pop_if(|_| !is_proved);
        }
    }
    println!("{proved} programs were proved, and {buggy} others have a bug");
    assert!(proved.min(buggy) >= 3 * programs());
}
