//! `lazy-param` on programs in which only `main` posts, and as many tasks as `--unwind` allows.

use std::collections::BTreeMap;
use std::env;

use clap::ValueEnum;
use fastrand::Rng;
use seqc::{Options, Property, Silent, Verdict, Verifier};

use crate::{Bound, Case, agree, json};

const TARGET: &str = "TARGET";
/// How many assertions are tried in each program, in search of one that is hard to break.
const TARGETS: usize = 6;
/// Rounds and tasks, cheapest first. The scheme's cost grows fast with their sum.
const BOUNDS: [(u32, u32); 9] =
    [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2), (3, 1), (2, 3), (3, 2), (4, 2)];

struct Generator {
    rng: Rng,
    for_races: bool,
}

impl Generator {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].to_owned()
    }

    fn program(&mut self) -> String {
        let (legs, main_asserts) = (self.rng.usize(..=4), self.rng.u32(..4) == 0);
        // Workers draw roles as they come. The baton visits them in this order, which takes rounds.
        let mut worker = vec!["role := drawn; drawn := drawn + 1".to_owned()];
        worker
            .extend((0..self.rng.u32(1..=if legs > 2 { 1 } else { 2 })).map(|_| self.statement()));
        let first = self.rng.usize(..2);
        worker.extend((0..legs).map(|leg| {
            format!("if baton = {leg} & role = {} then baton := baton + 1 fi", (first + leg) % 2)
        }));
        let mut main = vec![self.pick(&["skip", "x := 1", "if * then n := 2 fi"]), self.posts()];
        if self.rng.u32(..4) == 0 {
            main.push(self.pick(&["own := own + 1; yield; y := y + own", "join h"]));
        }

        let hit = format!("baton = {legs} & {TARGET}");
        if self.for_races {
            for statement in &mut worker {
                *statement = format!("atomic begin {statement} end");
            }
            worker.push(format!("atomic begin t := 0; if {hit} | role = 0 then t := 1 fi end"));
            worker.push(format!("if t = 1 then {} fi", self.pick(&["z := 1", "marks[n] := true"])));
        } else {
            let asserter = if main_asserts { &mut main } else { &mut worker };
            asserter.push(format!("assert !({hit})"));
            asserter.push(self.pick(&["skip", "skip", "skip", "assume false"]));
        }
        let between = if self.for_races { ";\n  " } else { "; yield;\n  " };
        let (worker, main) = (worker.join(between), main.join(";\n  "));
        let main = main.replace("assert", "yield; assert");
        format!(
            "var x, y, z, baton, drawn, own: int := 0 var coin: bool var marks: [int] bool var a, b: mutex\n\
             proc worker(var n: int) begin\n  var t, role: int := 0\n  {worker}\nend\n\
             proc other() begin atomic begin y := y + 3 end end\n\
             proc down(var d: int) begin if d > 0 then y := y + 1; yield; call down(d - 1) fi end\n\
             proc spawn() begin if * then post worker(1); call spawn() fi end\n\
             proc main() begin\n  var n: int := 1 var h: task\n  h := self; {main}\nend\n"
        )
    }

    /// The papers' shape most often, and then what else `main` may do.
    fn posts(&mut self) -> String {
        self.pick(&[
            "while * do post worker(1) done",
            "while * do post worker(1) done",
            "while * do post h := worker(n) done",
            "while * do post h := worker(n); n := n + 1 done",
            "while * do if * then post worker(n) else post h := other() fi done",
            "while * do post h := worker(n); yield done",
            "while * do yield; if * then n := n + 1 fi; post worker(n) done",
            "while true do post worker(2); yield done",
            "call spawn()",
        ])
    }

    fn statement(&mut self) -> String {
        let (to, from) = (self.pick(&["x", "y"]), self.pick(&["x", "y"]));
        let by = self.pick(&["1", "2", "n", "role"]);
        let update = format!("{to} := {from} + {by}");
        match self.rng.u32(..16) {
            0 | 1 => format!("t := {from}; yield; {to} := t + {by}"),
            2 => format!("{to} := 2 * {to} + {by}"),
            // Shared state does not tell which way these went, so a second run could go the other.
            3 | 4 => {
                format!("if * then t := 1 fi; {to} := {to} + t; yield; {from} := {from} + 2 * t")
            }
            5 => format!("if * then t := 2 fi; yield; {to} := {to} + t"),
            6 => format!("lock a; {update}; unlock a"),
            7 => "if role = 0 then lock a; lock b else lock b; lock a fi; unlock a; unlock b"
                .to_owned(),
            8 => format!("await {from} != {}; {update}", self.rng.u32(1..4)),
            9 => format!("while {} do {update}; yield done", self.pick(&["*", "x < 2"])),
            10 => format!("call down({by})"),
            11 => format!("if coin | marks[role] then {update} fi; marks[n] := !coin"),
            12 => format!("{update}; y := 6 / (x - 3)"),
            _ => format!("{to} := {to} + {by}"),
        }
    }
}

/// A program with no bounds yet.
fn random_case(seed: u64) -> Case {
    let mut generator = Generator { rng: Rng::with_seed(seed), for_races: seed % 6 == 5 };
    let template = generator.program();
    let mut options = Options::default();
    options.properties = match seed % 6 {
        3 | 4 => vec![Property::Assert, Property::Deadlock, Property::Runtime],
        5 => vec![Property::Race],
        _ => vec![Property::Assert],
    };
    let candidates = (0..generator.rng.usize(1..=TARGETS)).map(|_| {
        let (x, y) = (generator.rng.u32(..6), generator.rng.u32(..6));
        let target = generator.pick(&[
            &format!("x = {x} & y = {y}"),
            &format!("x + y = {}", x + y),
            &format!("drawn > {}", x % 3),
        ]);
        Case {
            file: "random.cp",
            text: template.replace(TARGET, &target),
            options: options.clone(),
        }
    });
    let with_cost = candidates.map(|case| (first_failing(&case), case));
    with_cost.max_by_key(|(position, _)| *position).unwrap().1
}

fn unwound(case: &Case, unwind: u32) -> Case {
    let mut options = case.options.clone();
    options.unwind = Some(unwind);
    Case { file: "random.cp", text: case.text.clone(), options }
}

/// The first position in `BOUNDS` at which the search finds a bug. No smaller bounds come after it.
fn first_failing(case: &Case) -> Option<usize> {
    BOUNDS.iter().position(|&(rounds, tasks)| {
        unwound(case, tasks).explore(Bound::Rounds, rounds).verdict() == Verdict::Bug
    })
}

/// Returns the property that is broken, or else the verdict.
fn compare(case: &Case, (rounds, tasks): (u32, u32), verifier: Option<Verifier>) -> String {
    let case = unwound(case, tasks);
    let expected = case.explore(Bound::Rounds, rounds);
    let (input, mut options) = case.at(Bound::Rounds, rounds);
    (options.scheme, options.verifier) = (Some("lazy-param".to_owned()), verifier);
    let found = seqc::check(&input, &options, &Silent).unwrap();
    let result = json(&expected);
    assert!(
        agree(&result, &json(&found)),
        "{}\n{options:?}\n\nThe search says:\n{expected}\nlazy-param says:\n{found}",
        case.text
    );
    result.get("property").unwrap_or(&result["verdict"]).as_str().unwrap().to_owned()
}

#[test]
fn lazy_param_finds_exactly_what_explicit_search_finds() {
    let programs = env::var("SEQC_PROGRAMS").map_or(40, |count| count.parse().unwrap());
    let verifier =
        env::var("SEQC_VERIFIER").ok().map(|name| Verifier::from_str(&name, false).unwrap());
    let mut least_bounds: BTreeMap<Option<(u32, u32)>, u64> = BTreeMap::new();
    let mut outcomes: BTreeMap<String, u64> = BTreeMap::new();
    for seed in 0..programs {
        let case = random_case(seed);
        let least = first_failing(&case).map(|position| BOUNDS[position]);
        *least_bounds.entry(least).or_default() += 1;
        let bounds = least.map_or(vec![(2, 2)], |(rounds, tasks)| {
            vec![(rounds, tasks), (rounds - 1, tasks), (rounds, tasks - 1)]
        });
        for bounds in bounds.into_iter().filter(|(rounds, _)| *rounds > 0) {
            *outcomes.entry(compare(&case, bounds, verifier)).or_default() += 1;
        }
    }

    println!(
        "{programs} programs\nleast rounds and tasks: {least_bounds:?}\noutcomes: {outcomes:?}"
    );
    let least = || least_bounds.keys().flatten();
    for n in 1..=3 {
        assert!(least().any(|(rounds, _)| *rounds == n), "no program needs {n} rounds");
        assert!(least().any(|(_, tasks)| *tasks == n), "no program needs {n} tasks");
    }
    for outcome in ["assert", "deadlock", "runtime", "race", "bounded"] {
        assert!(outcomes.contains_key(outcome), "no program gives `{outcome}`");
    }
}
