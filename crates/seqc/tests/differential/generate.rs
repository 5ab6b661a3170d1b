//! Seeded random `.cp` programs, small enough to search in full.

use std::fmt::Write;

use fastrand::Rng;

/// Stands for the two values that the program's main assertion forbids.
pub const TARGET: &str = "TARGET";

const TASK_PROCS: usize = 3;

/// With `for_races`, most of the program is atomic, and a plain access stands in for the main assertion.
pub fn program(rng: &mut Rng, for_races: bool) -> String {
    let mut generator =
        Generator { spice: rng.u32(0..4), for_races, rng, posts_left: 0, labels: 0, proc: 0 };
    generator.program()
}

struct Generator<'a> {
    rng: &'a mut Rng,
    /// How often the rarer statements appear. Plain programs hold the deepest bugs.
    spice: u32,
    for_races: bool,
    posts_left: u32,
    labels: u32,
    /// 0 is `main`.
    proc: usize,
}

impl Generator<'_> {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].to_owned()
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn program(&mut self) -> String {
        let mut text = String::from(
            "var x: int := 0\nvar y: int := 0\nvar w: u8 := 255\nvar coin: bool\nvar baton: int := 0\n\
             var marks: [int] bool\nvar locks: [bool] mutex\nvar last: task\n",
        );
        if self.spice > 1 && self.one_in(6) {
            text += "invariant x + y != 11\n";
        }
        self.posts_left = self.rng.u32(0..=2);
        let asserter = self.rng.usize(..=TASK_PROCS.min(2));
        // Tasks pass a baton in this order before the assertion can fail, which takes rounds.
        let legs = if self.one_in(2) { 0 } else { self.rng.usize(2..=7) };
        let relay: Vec<usize> = (0..legs).map(|_| self.rng.usize(..=2)).collect();
        for proc in 0..=TASK_PROCS {
            self.proc = proc;
            let mut body = Vec::new();
            if proc == 0 {
                body.push("last := self; post h := p1(1); last := h".to_owned());
                body.push(self.pick(&["post p2(2)", "post h := p2(x)", "post p2(2); post p3(0)"]));
            } else {
                body.push("h := last".to_owned());
            }
            body.extend(
                (0..self.rng.u32(1..=if legs > 0 { 1 } else { 3 }))
                    .map(|_| self.statement(0) + "; yield"),
            );
            for leg in (0..legs).filter(|&leg| relay[leg] == proc) {
                body.push(format!("if baton = {leg} then baton := baton + 1 fi; yield"));
            }
            if self.for_races {
                self.keep_one_access_plain(&mut body, (proc == asserter).then_some(legs));
            } else if proc == asserter {
                body.push(format!("assert !(baton = {legs} & {TARGET})"));
                body.push(self.pick(&["skip", "skip", "assume false", "while true do skip done"]));
            }
            let (name, params) = match proc {
                0 => ("main".to_owned(), ""),
                _ => (format!("p{proc}"), "var n: int"),
            };
            let locals = if proc == 0 { "var n: int := 1 " } else { "" };
            let body = body.join(";\n  ");
            writeln!(text, "proc {name}({params}) begin\n  {locals}var t, i: int := 0 var h: task\n  {body}\nend").unwrap();
        }
        text + "proc step(var by: int): int begin var a: int a := y + by; yield; x := a; return a % 3 end\n\
                proc down(var d: int) begin if d > 0 then y := y + 1; yield; call down(d - 1) fi end\n"
    }

    /// The task that is given `legs` makes its plain access once the baton has gone that far.
    fn keep_one_access_plain(&mut self, body: &mut Vec<String>, legs: Option<usize>) {
        let access =
            self.pick(&["marks[n] := true", "t := x", "coin := n = 1 | marks[1]", "w := 0"]);
        body.push(legs.map_or(access.clone(), |legs| {
            format!("t := 0; if baton = {legs} & ({TARGET} | n > 0) then t := 1 fi")
        }));
        for statement in body.iter_mut() {
            if !self.one_in(12) {
                *statement = format!("atomic begin {statement} end");
            }
        }
        body.extend(legs.map(|_| format!("if t = 1 then {access}; w := 1 fi")));
    }

    fn update(&mut self) -> String {
        let (to, from) = (self.pick(&["x", "y"]), self.pick(&["x", "y"]));
        let by = self.pick(&["1", "2", "n"]);
        match self.rng.u32(..4) {
            0 => format!("{to} := {from} + {by}"),
            1 => format!("{to} := 2 * {to} + {by}"),
            2 => format!("t := {from}; yield; {to} := t + {by}"),
            _ => format!("{to} := {to} + {by}; yield; {from} := {to} + {from}"),
        }
    }

    fn condition(&mut self) -> String {
        let (var, op) = (self.pick(&["x", "y"]), self.pick(&["=", "!=", "<", ">"]));
        let plain = format!("{var} {op} {}", self.rng.u32(..4));
        self.pick(&[
            &plain,
            &plain,
            &plain,
            "coin",
            "marks[y % 2]",
            "w > 0",
            "last = self",
            "x > y | coin",
        ])
    }

    fn block(&mut self, depth: u32) -> String {
        let statements: Vec<String> =
            (0..self.rng.u32(1..=2)).map(|_| self.statement(depth + 1)).collect();
        statements.join("; ")
    }

    fn statement(&mut self, depth: u32) -> String {
        if depth > 1 || self.rng.u32(..5) > self.spice {
            return self.update();
        }
        let (condition, lock) = (self.condition(), self.pick(&["true", "false", "false", "x > 1"]));
        match self.rng.u32(..22) {
            0 => format!("if {condition} then {} else {} fi", self.block(depth), self.block(depth)),
            1 => format!("if * then {} fi", self.block(depth)),
            2 => format!("i := 0; while i < 2 do {}; i := i + 1 done", self.update()),
            3 => format!("while {} do {} done", self.pick(&["*", &condition]), self.block(1)),
            4 | 5 => format!("await {condition}"),
            6 => format!("assume {condition}"),
            7 | 8 => format!("lock locks[{lock}]; {}; unlock locks[{lock}]", self.block(depth)),
            9 => format!(
                "lock locks[{lock}]; lock locks[!({lock})]; unlock locks[true]; unlock locks[false]"
            ),
            10 => self.pick(&["join h", "join h", "join last"]),
            11 => format!("atomic begin {} end", self.block(depth)),
            12 => "call t := step(n); y := y + t".to_owned(),
            13 => format!("call down({})", self.pick(&["1", "2", "x"])),
            14..=16 if self.posts_left > 0 => {
                self.posts_left -= 1;
                let callee = self.rng.usize(self.proc.max(1)..=TASK_PROCS);
                let post = format!("post h := p{callee}(n + 1)");
                if callee == TASK_PROCS && self.proc == 0 {
                    format!("while * do {post} done")
                } else {
                    post
                }
            }
            17 => self.pick(&["marks[x % 2] := !coin", "coin := *", "w := w + 1", "last := self"]),
            18 => "y := 6 / (x - 3)".to_owned(),
            19 => format!("if {condition} then return fi"),
            20 => {
                self.labels += 1;
                let (label, update) = (self.labels, self.update());
                let jump = format!("if {condition} then goto l{label} fi");
                if self.one_in(2) {
                    format!("{jump}; {update}; l{label}: skip")
                } else {
                    format!("l{label}: {update}; {jump}")
                }
            }
            _ => self.update(),
        }
    }
}
