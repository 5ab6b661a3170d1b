//! Seeded random programs of the kind that the optimisation passes work on, in `.cp` and in C.
//!
//! Each is mostly well locked, with a few slips: the passes must remove much, and nothing that matters.

use fastrand::Rng;

use crate::generate::TARGET;

/// How a language says things. `{}` in a form stands for a nested statement.
pub struct Syntax {
    pub file: &'static str,
    /// The whole program, with `FIRST`, `SECOND` and `MAIN` for statements.
    frames: &'static [&'static str],
    plain: &'static [&'static str],
    guarded: &'static [&'static str],
    rare: &'static [&'static str],
    /// What keeps `main`'s assertion waiting.
    waits: &'static [&'static str],
    assertion: &'static str,
}

pub const CP: Syntax = Syntax {
    file: "random.cp",
    frames: &[
        "var x, y, spare: u8 := 0 var big: int := 0 var limit: u8 := 0 var cells: [u8] u8
         var m, other: mutex var busy, ready: bool := false
         proc first(var n: u8) begin var t, i: u8 := 0 FIRST end
         proc second(var n: u8) begin var t, i: u8 := 0 SECOND end
         proc main() begin var t, i, n: u8 := 0 var a, b: task
           cells[0] := 0; cells[1] := 0; limit := 2; post a := first(1); post b := second(0); MAIN end",
        "var x, y, spare: u8 := 0 var big: int := 0 var limit: u8 := 0 var cells: [u8] u8
         var m, other: mutex var busy, ready: bool := false
         proc first(var n: u8) begin var t, i: u8 := 0 FIRST end
         proc main() begin var t, i, n: u8 := 0 var a, b: task
           cells[0] := 0; cells[1] := 0; post a := first(1); limit := 2; post b := first(1); MAIN end",
    ],
    plain: &[
        "x := x + 1",
        "x := y + n",
        "y := 2 * x + 1",
        "t := x; yield; x := t + 2",
        "y := y + 1; yield; y := y - 1",
        "cells[n] := x; yield; y := cells[1] + cells[0]",
        "cells[x % 2] := y + 1; x := cells[1]",
        "spare := spare + x; yield",
        "if x < limit then x := x + limit fi",
        "if t = x then y := 3 else yield fi",
    ],
    guarded: &[
        "lock m; {}; unlock m",
        "lock m; {}; unlock m",
        "lock m; {}; unlock m",
        "lock m; {}; unlock m; yield",
        "lock other; {}; unlock other",
        "await !busy; busy := true; {}; busy := false",
        "yield; if !busy then busy := true; {}; yield; busy := false else y := y + 4 fi",
        "atomic begin {} end; yield",
    ],
    rare: &[
        "while true do {} done",
        "while x < 2 do yield done",
        "while true do skip done",
        "i := 0; while i < limit do {}; i := i + 1 done",
        "lock m; lock other; {}; unlock m; unlock other",
        "lock other; lock m; unlock m; {}; unlock other",
        "lock m; {}; if y > 0 then unlock m fi",
        "if x = 1 then unlock m fi",
        "busy := false",
        "{}; yield; ready := true",
        "await ready; {}",
        "assume x != 1",
        "big := big + 3; yield; assume big < 5",
        "if y = 1 then return fi",
        "t := 6 / (x - 2)",
    ],
    waits: &["join a; join b", "join a", "join b", "yield", "lock m", "await ready"],
    assertion: "assert !(TARGET)",
};

pub const C: Syntax = Syntax {
    file: "random.i",
    frames: &["typedef struct { int state[10]; } pthread_mutex_t; typedef unsigned long pthread_t;
         int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_trylock(pthread_mutex_t *);
         int pthread_mutex_unlock(pthread_mutex_t *), pthread_join(pthread_t, void **);
         int pthread_create(pthread_t *, const void *, void *(*)(void *), void *);
         void reach_error(void), abort(void);
         int x, y, spare, limit, ready, cells[2], *p = &x; struct { int a, b; } s; pthread_mutex_t m, other;
         void *first(void *arg) { int t = 0, *own = arg; FIRST; return 0; }
         void *second(void *arg) { int t = 0, *own = arg; SECOND; return 0; }
         int main(void) { int t = 0, *own = &t; pthread_t a, b; limit = 2;
           pthread_create(&a, 0, first, &cells[0]); pthread_create(&b, 0, SAME, &s.b); MAIN; }"],
    plain: &[
        "x++",
        "y = 2 * x + 1",
        "y++; y--",
        "*p += 2",
        "p = &y",
        "*own = x + 1; y = cells[0] + s.b",
        "cells[x & 1] = 3; x = cells[1]",
        "s.a = y + 1; x = s.a",
        "spare += x",
        "if (x < limit) x += limit",
    ],
    guarded: &[
        "pthread_mutex_lock(&m); {}; pthread_mutex_unlock(&m)",
        "pthread_mutex_lock(&m); {}; pthread_mutex_unlock(&m)",
        "pthread_mutex_lock(&m); {}; pthread_mutex_unlock(&m)",
        "pthread_mutex_lock(&other); {}; pthread_mutex_unlock(&other)",
        "if (pthread_mutex_trylock(&m) == 0) { {}; pthread_mutex_unlock(&m); } else y = 4",
    ],
    rare: &[
        "for (;;) { {}; }",
        "while (!ready);",
        "for (;;);",
        "for (int i = 0; i < limit; i++) { {}; }",
        "pthread_mutex_lock(&other); pthread_mutex_lock(&m); pthread_mutex_unlock(&m); pthread_mutex_unlock(&other)",
        "pthread_mutex_lock(&m); {}; if (y) pthread_mutex_unlock(&m)",
        "{}; ready = 1",
        "if (x == 1) abort()",
        "if (y == 1) return 0",
        "t = cells[x]",
        "if (x) p = 0",
    ],
    waits: &[
        "pthread_join(a, 0); pthread_join(b, 0)",
        "pthread_join(a, 0)",
        "t = 1",
        "pthread_mutex_lock(&m)",
    ],
    assertion: "if (TARGET) reach_error()",
};

impl Syntax {
    /// A program in which [`TARGET`] stands for what the assertion forbids.
    pub fn program(&self, rng: &mut Rng) -> String {
        let mut bodies = [2, 2, 0].map(|most| self.statements(rng, most));
        bodies[2].push(pick(rng, self.waits).to_owned());
        let asserter = [0, 2, 2, 2][rng.usize(..4)];
        bodies[asserter].push(self.assertion.replace("TARGET", TARGET));
        let [first, second, main] = bodies.map(|body| body.join(";\n"));
        let frame = pick(rng, self.frames).replace("SAME", pick(rng, &["first", "second"]));
        frame.replace("FIRST", &first).replace("SECOND", &second).replace("MAIN", &main)
    }

    fn statements(&self, rng: &mut Rng, usual: u32) -> Vec<String> {
        (0..rng.u32(usual / 2..=usual.max(1))).map(|_| self.statement(rng)).collect()
    }

    fn statement(&self, rng: &mut Rng) -> String {
        let form = match rng.u32(..8) {
            0 => "{}",
            1 | 2 => pick(rng, self.rare),
            _ => pick(rng, self.guarded),
        };
        form.replace("{}", pick(rng, self.plain))
    }
}

fn pick(rng: &mut Rng, options: &[&'static str]) -> &'static str {
    options[rng.usize(..options.len())]
}
