//! Random OpenMP programs have a race exactly where the specification's rules leave two accesses unordered.

mod one_run;

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use seqc::{Input, Options, Property, Silent, Verdict};

use crate::{Bound, Case, programs};

/// What keeps two accesses apart, if both have the same.
#[derive(Clone, Copy, PartialEq)]
enum Guard {
    None,
    Critical(usize),
    Atomic,
}

/// One that happens once. Those of one phase have no barrier between them.
#[derive(Clone)]
struct Access {
    cell: usize,
    writes: bool,
    guard: Guard,
    phase: usize,
    /// `None` if any thread may make it.
    thread: Option<usize>,
    /// The positions of those that come before it in every execution.
    follows: BTreeSet<usize>,
}

#[derive(Default)]
struct Program {
    text: String,
    accesses: Vec<Access>,
    phase: usize,
}

fn statement(cell: &str, writes: bool) -> String {
    if writes { format!("a[{cell}] = 1;\n") } else { format!("own = a[{cell}];\n") }
}

impl Program {
    fn random(rng: &mut Rng) -> Program {
        let mut program = Program::default();
        if rng.u32(..3) == 0 {
            program.add_tasks(rng);
        } else {
            (0..rng.usize(2..=3)).for_each(|_| program.add_construct(rng));
        }
        program
    }

    fn add(&mut self, cell: usize, writes: bool, guard: Guard, thread: Option<usize>) {
        let (phase, follows) = (self.phase, BTreeSet::new());
        self.accesses.push(Access { cell, writes, guard, phase, thread, follows });
    }

    fn add_construct(&mut self, rng: &mut Rng) {
        let (cell, writes, waits) = (rng.usize(..2), rng.u32(..4) > 0, rng.bool());
        let (plain, nowait) =
            (statement(&cell.to_string(), writes), if waits { "" } else { "nowait" });
        let by_both = |this: &mut Program, guard| {
            (0..2).for_each(|it| this.add(cell, writes, guard, Some(it)))
        };
        let (directive, body, has_barrier) = match rng.u32(..8) {
            0 => {
                self.add(cell, writes, Guard::None, Some(0));
                ("master".to_owned(), plain, false)
            }
            1 => {
                self.add(cell, writes, Guard::None, None);
                (format!("single {nowait}"), plain, waits)
            }
            2 => {
                let name = rng.usize(..2);
                by_both(self, Guard::Critical(name));
                (format!("critical(name{name})"), plain, false)
            }
            3 => {
                by_both(self, Guard::Atomic);
                (format!("atomic {} seq_cst", if writes { "write" } else { "read" }), plain, false)
            }
            4 => {
                let other = rng.usize(..2);
                self.add(cell, writes, Guard::None, None);
                self.add(other, false, Guard::None, None);
                let second = statement(&other.to_string(), false);
                (
                    format!("sections {nowait}"),
                    format!("{{ {plain}#pragma omp section\n{second}}}\n"),
                    waits,
                )
            }
            5 => ("barrier".to_owned(), String::new(), true),
            kind => {
                let is_static = kind == 6;
                (0..2).for_each(|it| {
                    self.add(it ^ cell, writes, Guard::None, is_static.then_some(it))
                });
                let schedule = if is_static { "schedule(static)" } else { "" };
                let body = statement(&format!("i ^ {cell}"), writes);
                (
                    format!("for {schedule} {nowait}"),
                    format!("for (int i = 0; i < 2; i++) {body}"),
                    waits,
                )
            }
        };
        self.text += &format!("#pragma omp {directive}\n{body}");
        self.phase += usize::from(has_barrier);
    }

    /// One thread creates them, and each makes one access.
    fn add_tasks(&mut self, rng: &mut Rng) {
        self.text += "#pragma omp single\n{\n";
        let (mut awaited, mut dependences) = (BTreeSet::new(), Vec::new());
        for position in 0..3 {
            let (cell, writes) = (rng.usize(..4) / 3, rng.u32(..4) > 0);
            let (item, is_out, is_deferred) = (rng.usize(..4) / 3, rng.bool(), rng.u32(..6) > 0);
            self.add(cell, writes, Guard::None, None);
            let conflicts = dependences
                .iter()
                .positions(|&(other, was_out)| other == item && (was_out || is_out));
            let mut follows = awaited.clone();
            for earlier in conflicts {
                follows.extend(self.accesses[earlier].follows.iter().chain([&earlier]));
            }
            dependences.push((item, is_out));
            let kind = if is_out { "out" } else { "in" };
            self.text += &format!(
                "#pragma omp task depend({kind}: items[{item}]) if({})\n",
                u8::from(is_deferred)
            );
            self.text += &statement(&cell.to_string(), writes);
            if !is_deferred {
                awaited.extend(follows.iter().chain([&position]));
            }
            self.accesses[position].follows = follows;
            if rng.u32(..6) == 0 {
                self.text += "#pragma omp taskwait\n";
                awaited.extend(0..=position);
            }
        }
        self.text += "}\n";
    }

    fn has_race(&self) -> bool {
        self.accesses.iter().enumerate().tuple_combinations().any(
            |((position, one), (_, other))| {
                (one.cell, one.phase) == (other.cell, other.phase)
                    && (one.writes || other.writes)
                    && (one.guard == Guard::None || one.guard != other.guard)
                    && (one.thread.is_none() || one.thread != other.thread)
                    && !other.follows.contains(&position)
            },
        )
    }

    fn case(&self) -> Case {
        let mut options = Options::default();
        (options.threads, options.unwind) = (Some(2), Some(3));
        options.properties = vec![Property::Race, Property::Deadlock, Property::Runtime];
        let text = format!(
            "int a[2], items[2];\nint main(void) {{\n#pragma omp parallel\n{{ int own = 0;\n{}}}\n}}\n",
            self.text
        );
        Case { file: "random.i", text, options }
    }
}

#[test]
fn the_search_finds_a_race_exactly_where_the_rules_allow_one() {
    let (count, mut racy) = (programs(), 0);
    for seed in 0..count {
        let program = Program::random(&mut Rng::with_seed(seed));
        let Case { file, text, options } = program.case();
        let report = seqc::explore(&Input::new(file, &text), &options, &Silent).unwrap();
        let expected = if program.has_race() { Verdict::Bug } else { Verdict::Safe };
        assert_eq!(report.verdict(), expected, "{seed}\n{text}\n{report}");
        racy += u64::from(program.has_race());
    }
    println!("{racy} of {count} programs have a race");
    assert!(count / 4 < racy && racy < count * 3 / 4);
}

#[test]
fn a_scheme_finds_the_race_at_the_same_bound() {
    let all = (0..).map(|seed| Program::random(&mut Rng::with_seed(seed)));
    for case in all.filter(Program::has_race).take(programs() as usize / 10).map(|it| it.case()) {
        let least = case.least(Bound::Rounds).unwrap();
        for rounds in (least - 1).max(1)..=least {
            let (input, mut options) = case.at(Bound::Rounds, rounds);
            options.scheme = Some("lazy".to_owned());
            let found = seqc::check(&input, &options, &Silent).unwrap();
            assert_eq!(found.verdict() == Verdict::Bug, rounds == least, "{}\n{found}", case.text);
        }
    }
}
