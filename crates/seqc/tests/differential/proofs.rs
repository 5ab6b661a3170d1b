//! No program in which explicit search finds a bug is proved, whatever its clauses say.
//!
//! The obligations go to the built-in verifier, which is quick. It covers fewer integers than Boogie does, so it
//! proves all that Boogie would.

use std::collections::BTreeMap;

use fastrand::Rng;
use seqc::{Input, Options, Property, Silent, Verdict};
use seqc_ir::{Outcome, Sources};
use seqc_seqtrans::{Preemption, modular, prepare};

use crate::programs;

const FACTS: [&str; 9] =
    ["x >= 0", "x >= t", "x = t", "g >= 0", "g = t", "x <= 1", "x = g", "x != 2", "t >= 0"];
const INVARIANTS: [&str; 6] =
    ["x >= 0", "g >= 0", "x <= 1", "x >= g", "!held(m) => x = g", "x != 2"];
const RELIES: [&str; 6] = [
    "x >= old(x)",
    "x = old(x)",
    "x <= old(x) + 1",
    "old(holder(m)) = self => x = old(x)",
    "old(owner) = self => owner = self & x = old(x)",
    "old(x) > 0 => x > 0",
];
/// Specifications, and bodies that may or may not implement them.
const STEPS: [&str; 4] =
    ["x = old(x) + 1", "x >= old(x)", "r = x & x = old(x)", "r = old(x) & x = old(x) + 1"];
const BODIES: [&str; 6] = [
    "r := x; x := x + 1",
    "yield; r := x; yield",
    "r := x; yield; x := r + 1",
    "r := x; x := x + 1; yield; x := x + 1",
    "while true do r := x; yield; if x = r then x := r + 1; return fi done",
    "r := x; while * do x := x + 1; yield done",
];

struct Generator(Rng);

impl Generator {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.0.usize(..options.len())]
    }

    fn perhaps(&mut self, keyword: &str, options: &[&'static str]) -> String {
        if self.0.bool() { format!("{keyword} {}", self.pick(options)) } else { String::new() }
    }

    fn block(&mut self, depth: u32, posts: &[&'static str]) -> String {
        Vec::from_iter((0..self.0.u32(1..=2)).map(|_| self.statement(depth, posts))).join("; ")
    }

    fn statement(&mut self, depth: u32, posts: &[&'static str]) -> String {
        match self.0.u32(..if depth < 2 { 14 } else { 8 }) {
            0 | 1 => {
                self.pick(&["x := x + 1", "x := 1", "x := t", "x := 0", "owner := self"]).to_owned()
            }
            2 | 3 => self
                .pick(&["t := x", "t := x; yield", "yield", "await x > 0", "call t := f()"])
                .to_owned(),
            4 => self
                .pick(&["t := g", "g := g + 1", "lock m; t := g; yield; assert g = t; unlock m"])
                .to_owned(),
            5 => self.pick(posts).to_owned(),
            6 | 7 => format!(
                "t := x; {}; assert {}",
                self.pick(&["yield", "skip", "call f()"]),
                self.pick(&FACTS)
            ),
            8..=10 => format!("lock m; {}; unlock m", self.block(depth + 1, posts)),
            11 => format!("atomic begin {} end", self.block(depth + 1, posts)),
            _ => {
                let (cond, invariant) =
                    (self.pick(&["*", "x < 2"]), self.perhaps("invariant", &FACTS));
                format!(
                    "t := x; while {cond} {invariant} do {} done; assert {}",
                    self.block(depth + 1, posts),
                    self.pick(&FACTS)
                )
            }
        }
    }

    fn program(&mut self) -> String {
        let guard = self.perhaps("guarded_by", &["m"]);
        let mut text =
            format!("var x: int := 0 var g: int := 0 {guard} var m: mutex var owner: task\n");
        text += &format!("{}\n", self.perhaps("invariant", &INVARIANTS));
        text += &format!(
            "proc f(): (r: int) {} begin {} end\n",
            self.perhaps("atomic", &STEPS),
            self.pick(&BODIES)
        );
        for (name, start, posts) in [
            ("q", "", &["skip"][..]),
            ("p", "", &["skip", "post q()"]),
            ("main", "post p();", &["post p()", "post q()"]),
        ] {
            // Only a procedure that is posted may have a rely.
            let rely = if name == "q" { String::new() } else { self.perhaps("rely", &RELIES) };
            let requires = if name == "main" || self.0.bool() {
                String::new()
            } else {
                self.perhaps("requires", &INVARIANTS)
            };
            let body = if self.0.u32(..3) == 0 { "skip".to_owned() } else { self.block(0, posts) };
            text += &format!(
                "proc {name}() {requires} {rely} begin var t: int := 0 {start} {body} end\n"
            );
        }
        text
    }
}

fn is_proved(text: &str, preempt: bool) -> bool {
    let mut sources = Sources::default();
    let file = sources.add("random.cp", text);
    let compiled = seqc_frontend::compile_cp(&sources, file, "main");
    let program = compiled.program.unwrap_or_else(|| panic!("{text}\n{:?}", compiled.diagnostics));
    let program =
        prepare(program, if preempt { Preemption::EveryAccess } else { Preemption::Cooperative });
    let obligations = modular::obligations(&program).unwrap();
    match seqc_bmc::verify(&obligations.program, 8, &|| false).unwrap().outcome {
        Outcome::Holds => true,
        Outcome::Fails(records) => obligations.unproved(&records).map(|_| false).unwrap(),
        Outcome::Unknown(reason) => panic!("{reason}\n{text}"),
    }
}

#[test]
fn no_program_with_a_bug_is_proved() {
    let mut outcomes: BTreeMap<(bool, bool), u64> = BTreeMap::new();
    for seed in 0..10 * programs() {
        let (text, mut options) = (Generator(Rng::with_seed(seed)).program(), Options::default());
        options.properties = vec![Property::Assert, Property::Runtime];
        (options.preempt, options.unwind, options.rounds) = (seed % 8 == 0, Some(2), Some(3));
        let search = seqc::explore(&Input::new("random.cp", &text), &options, &Silent).unwrap();
        let (has_bug, is_proved) =
            (search.verdict() == Verdict::Bug, is_proved(&text, options.preempt));
        assert!(!(has_bug && is_proved), "seed {seed}:\n{text}\n{search}");
        *outcomes.entry((has_bug, is_proved)).or_default() += 1;
    }
    println!("by (has a bug, is proved): {outcomes:?}");
    assert!(
        outcomes[&(true, false)] >= programs() && outcomes[&(false, true)] >= programs(),
        "{outcomes:?}"
    );
}
