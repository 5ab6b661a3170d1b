//! Random programs must get the verdict, and one of the traces, that running all executions gives.

use fastrand::Rng;
use seqc_ir::Outcome;

use crate::brute_force::{INT_BITS, WIDE_KEYS, all_executions};
use crate::{parse, run};

const PROGRAMS: u64 = 1500;

/// Each has two globals. Keys of type `int` are written `key` here, and take only `WIDE_KEYS`.
const TYPES: [&str; 13] = [
    "bool",
    "int",
    "i3",
    "u2",
    "index3",
    "u16",
    "key",
    "[u16]bool",
    "[index3]index3",
    "[bool]bool",
    "[index3][u16]bool",
    "[key][bool]bool",
    "[key][u16]bool",
];
const FIRST_MAP: usize = 7;

fn as_map(ty: &str) -> Option<(&str, &str)> {
    ty.strip_prefix('[')?.split_once(']')
}

fn spelled(ty: &str) -> String {
    ty.replace("key", "int")
}

struct Generator {
    rng: Rng,
    /// A few types, so that statements often meet on the same variables.
    types: Vec<&'static str>,
    labels_ahead: Vec<String>,
    names: usize,
}

impl Generator {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn any_type(&mut self) -> &'static str {
        self.pick(&self.types.clone())
    }

    fn var(&mut self, ty: &str) -> String {
        format!("v{}_{}", TYPES.iter().position(|&own| own == ty).unwrap(), self.rng.u8(..2))
    }

    fn constant(&mut self, ty: &str) -> String {
        match ty {
            "bool" => self.rng.bool().to_string(),
            "int" => format!("({})", self.pick(&[-2, -1, 0, 1, 2, 3, 70])),
            "key" => self.pick(&WIDE_KEYS).to_string(),
            "u16" => format!("{}u16", self.pick(&WIDE_KEYS)),
            "i3" => format!("({}i3)", self.rng.i8(-4..4)),
            _ => match as_map(ty) {
                Some((key, row)) => format!("fill<{}>({})", spelled(key), self.constant(row)),
                None => format!("{}{ty}", self.rng.u8(..3)),
            },
        }
    }

    fn expr(&mut self, ty: &str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.u8(..5) > 0) else {
            return if self.rng.u8(..4) == 0 { self.constant(ty) } else { self.var(ty) };
        };
        let holder = self.any_type();
        if let Some((key, row)) = as_map(holder) {
            if row == ty {
                return format!("{}[{}]", self.expr(holder, depth), self.expr(key, 1));
            }
            if let Some((inner, _)) = as_map(row).filter(|(_, cell)| *cell == ty) {
                return format!(
                    "{}[{}][{}]",
                    self.var(holder),
                    self.expr(key, 1),
                    self.expr(inner, 1)
                );
            }
        }
        let (a, b) = (self.expr(ty, depth), self.expr(ty, depth));
        match (as_map(ty), ty, self.rng.u8(..6)) {
            (Some((key, row)), _, 0) => {
                format!("fill<{}>({})", spelled(key), self.expr(row, depth))
            }
            (Some((key, row)), ..) => {
                format!("{a}[{} := {}]", self.expr(key, 1), self.expr(row, depth))
            }
            (_, "bool", 1) => format!("!{a}"),
            (_, "bool", 2 | 3) => format!("({a} {} {b})", self.pick(&["&&", "||", "==>", "=="])),
            (_, "bool", 4..) => {
                let ty = self.any_type().rsplit(']').next().unwrap();
                let op = if ty == "bool" { "!=" } else { self.pick(&["==", "!=", "<", "<="]) };
                format!("({} {op} {})", self.expr(ty, depth), self.expr(ty, depth))
            }
            (_, "int", 1..) => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "/", "%"])),
            (_, "i3", 1) => format!("cast<i3>({})", self.expr("u2", depth)),
            (_, "i3" | "u2", 2..) => {
                let op = self.pick(&["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]);
                format!("({a} {op} {b})")
            }
            (_, "index3", 1..4) => format!("({a} < 2 ? {a} + 1 : {b})"),
            _ => format!("({} ? {a} : {b})", self.expr("bool", depth)),
        }
    }

    fn havoc(&mut self, var: &str, ty: &str) -> String {
        match ty {
            "int" => format!("havoc {var} in -1..=2;"),
            "key" | "u16" => {
                format!("havoc coin; {var} = coin ? {} : {};", WIDE_KEYS[0], WIDE_KEYS[1])
            }
            _ => format!("havoc {var};"),
        }
    }

    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn block(&mut self, length: usize, depth: u32) -> String {
        let outer = self.labels_ahead.len();
        for _ in 0..self.rng.u8(..3) {
            let label = format!("l{}", self.name());
            self.labels_ahead.push(label);
        }
        let mut lines = Vec::new();
        for _ in 0..self.rng.usize(length / 2..=length) {
            lines.push(self.stmt(depth));
            if self.labels_ahead.len() > outer && self.rng.u8(..3) == 0 {
                let label =
                    self.labels_ahead.remove(self.rng.usize(outer..self.labels_ahead.len()));
                lines.push(format!("{label}:"));
            }
        }
        lines.extend(self.labels_ahead.drain(outer..).map(|label| format!("{label}:")));
        lines.join("\n")
    }

    fn stmt(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        let (var, cond) = (self.var(ty), self.expr("bool", 2));
        match (self.rng.u8(..20), as_map(ty)) {
            (0..3, _) if depth > 0 => {
                let (then, otherwise) = (self.block(3, depth - 1), self.block(1, depth - 1));
                format!("if {cond} {{\n{then}\n}} else {{\n{otherwise}\n}}")
            }
            (3, _) if depth > 0 => {
                let (head, body, i) =
                    (self.block(1, 0), self.block(3, depth - 1), format!("i{depth}"));
                format!(
                    "{i} = 0; loop {{ {head} }} while {i} < 2 && {cond} proven 2 {{
                     {i} = {i} + 1;\n{body}\n}}"
                )
            }
            (4 | 5, _) if !self.labels_ahead.is_empty() => {
                format!("if {cond} {{ goto {}; }}", self.pick(&self.labels_ahead.clone()))
            }
            (6, _) => format!("if {cond} {{ return; }}"),
            (7, _) => format!("if level < 2 {{ call local = work(level + 1, {cond}); }}"),
            (8, _) => format!("{} = local; local = {cond};", self.var("bool")),
            (9, _) => self.havoc(&var, ty),
            (10, _) => format!("assume {cond};"),
            (11, _) => {
                format!("assert {cond} || {} || {};", self.expr("bool", 2), self.expr("bool", 2))
            }
            (12 | 13, _) => {
                let value = self.expr(ty.rsplit(']').next().unwrap(), 2);
                format!("record {}, {value};", self.name())
            }
            (14, Some(_)) => format!("assume {var} == {};", self.expr(ty, 2)),
            (15, Some(_)) => {
                format!("assume {cond} || {} == {};", self.expr(ty, 1), self.expr(ty, 1))
            }
            (16.., Some((key, row))) => {
                let place = format!("{var}[{}]", self.expr(key, 1));
                match as_map(row).filter(|_| self.rng.bool()) {
                    Some((key, cell)) => {
                        format!("{place}[{}] = {};", self.expr(key, 1), self.expr(cell, 1))
                    }
                    None => format!("{place} = {};", self.expr(row, 2)),
                }
            }
            _ => format!("{var} = {};", self.expr(ty, 2)),
        }
    }

    fn program(&mut self) -> String {
        let (mut globals, mut start) = (String::new(), String::new());
        for (i, ty) in TYPES.into_iter().enumerate() {
            for var in [format!("v{i}_0"), format!("v{i}_1")] {
                globals += &format!("var {var}: {};\n", spelled(ty));
                let is_arbitrary = self.rng.bool();
                start += &if is_arbitrary {
                    self.havoc(&var, ty)
                } else {
                    format!("{var} = {};", self.constant(ty))
                };
            }
        }
        let (work, top) = (self.block(4, 1), self.block(12, 2));
        let (unless, claim) = (self.expr("bool", 2), self.expr("bool", 3));
        format!(
            "max_active 2;\n{globals}var coin: bool;
             proc work(level: index3, given: bool) -> (local: bool) {{
               var i1: index3; local = given;\n{work}\n}}
             proc top(level: index3, local: bool) {{ var i1, i2: index3;\n{top}\n}}
             proc main() {{ {start}\ncall top(0, true);\nassert {unless} || {claim}; }}"
        )
    }
}

fn random_program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let map = TYPES[rng.usize(FIRST_MAP..TYPES.len())];
    let (key, row) = as_map(map).unwrap();
    let types = match seed % 3 {
        0 => vec!["bool", "int", TYPES[rng.usize(..FIRST_MAP)]],
        1 => vec![map, map, key, row],
        _ => TYPES.to_vec(),
    };
    Generator { rng, types, labels_ahead: Vec::new(), names: 0 }.program()
}

#[test]
fn verdicts_and_records_match_brute_force() {
    let (mut refuted_by_solver, mut proved_by_solver, mut overflowing) = (0, 0, 0);
    for seed in 0..PROGRAMS {
        let source = random_program(seed);
        let Some(executions) = all_executions(&parse(&source)) else { continue };
        let verification = run(&source, INT_BITS);
        let needed_solver = u64::from(verification.size.clauses > 0);
        let is_right = match &verification.outcome {
            Outcome::Holds => {
                proved_by_solver += needed_solver;
                executions.failing.is_empty()
            }
            Outcome::Fails(records) => {
                refuted_by_solver += needed_solver;
                let records: Vec<_> =
                    records.iter().map(|record| (record.tag.0, record.value)).collect();
                executions.failing.contains(&records)
            }
            Outcome::Unknown(_) => false,
        };
        overflowing += u64::from(executions.overflowed);
        let admits_cuts = verification.int_bits_mattered || !executions.overflowed;
        assert!(is_right && admits_cuts, "seed {seed}: {verification:?}\n{source}");
    }
    let counts = [refuted_by_solver, proved_by_solver, overflowing];
    assert!(counts.iter().all(|&count| count > PROGRAMS / 100), "too tame: {counts:?}");
}
