//! Concurrent Boogie as input, in the dialects of Corral and c2s.

use serde_json::Value;

use crate::sandbox::{BUG, OK, Run, Sandbox, UNKNOWN};
use crate::tools;

const ATOMIC: &str = "procedure corral_atomic_begin(); procedure corral_atomic_end();";

fn bpl(source: &str) -> Sandbox {
    Sandbox::with_files(&[("in.bpl", source)])
}

fn check(source: &str, flags: &str) -> Run {
    bpl(source).seqc(&format!("check in.bpl --rounds 3 --unwind 3 --format json {flags}"))
}

/// Two threads run `body`, which should add one to `x`.
fn two_increments(body: &str) -> String {
    format!(
        "var x, done: int; {ATOMIC}
         procedure inc() modifies x, done; {{ var t: int; {body} done := done + 1; }}
         procedure main() modifies x, done; {{
           x, done := 0, 0; async call inc(); async call inc(); yield; assume done == 2; assert x == 2;
         }}"
    )
}

#[test]
fn a_statement_is_one_step_and_so_is_an_atomic_section() {
    for (body, flags, status) in [
        ("x := x + 1;", "", OK),
        ("x := x + 1;", "--preempt", BUG),
        ("t := x; x := t + 1;", "", BUG),
        ("t := x; x := t + 1;", "--cooperative", OK),
        ("t := x; yield; x := t + 1;", "--cooperative", BUG),
        ("call corral_atomic_begin(); t := x; x := t + 1; call corral_atomic_end();", "", OK),
    ] {
        for scheme in ["lazy", "eager"] {
            check(&two_increments(body), &format!("{flags} --scheme {scheme}")).exits(status);
        }
    }
}

#[test]
fn the_dialect_of_c2s_switches_only_where_it_says() {
    let in_c2s = |body| {
        let source = two_increments(body).replace("async call", "call {:async}");
        source.replace("yield;", "assume {:yield} true;")
    };
    check(&in_c2s("t := x; x := t + 1;"), "").exits(OK);
    check(&in_c2s("t := x; yield; x := t + 1;"), "").exits(BUG);
}

/// Each has `CLAIM` for something that holds, and for something that does not.
const FEATURES: [(&str, &str, &str); 8] = [
    (
        "procedure corral_getThreadID() returns (id: int); procedure corral_getChildThreadID() returns (id: int);
         var seen: int;
         procedure child() modifies seen; { call seen := corral_getThreadID(); }
         procedure main() modifies seen; { var me, it: int;
           seen := 0; call me := corral_getThreadID(); async call child(); call it := corral_getChildThreadID();
           assume seen != 0; assert CLAIM; }",
        "seen == it && it > me && me > 0",
        "it == me + 1",
    ),
    (
        "var {:thread_local} own: int; var seen: int;
         procedure child() modifies own, seen; { seen := own; own := 2; }
         procedure main() modifies own, seen; { own, seen := 1, 1; async call child(); yield; assert CLAIM; }",
        "own == 1",
        "seen == 1",
    ),
    (
        "procedure count(n: int) returns (r: int);
         implementation count(m: int) returns (s: int) {
           s := 0; head: goto body, out; body: assume s < m; s := s + 1; goto head; out: assume s >= m; return; }
         procedure {:entrypoint} start() { var r: int; call r := count(2); assert CLAIM; }",
        "r == 2",
        "r == 3",
    ),
    (
        "function {:bvbuiltin \"bvadd\"} add(bv8, bv8): bv8; function {:bvbuiltin \"bvslt\"} less(bv8, bv8): bool;
         procedure main() { var b: bv8; b := add(255bv8, 130bv8); assert CLAIM; }",
        "less(b, 0bv8) && b[8:4] ++ b[4:0] == 129bv8",
        "less(0bv8, b)",
    ),
    (
        "type Ref; const unique a, b: Ref; const c: Ref; function size(Ref): int;
         procedure main() { var m: [Ref, int]bool; m[a, 1], m[b, 1] := true, false; assert CLAIM; }",
        "m[a, 1] && (c == a ==> size(c) == size(a))",
        "c != a",
    ),
    (
        "const limit: int; axiom limit > 3; function twice(x: int): int; axiom (forall x: int :: twice(x) == 2 * x);
         procedure main() { assert CLAIM; }",
        "twice(limit) > 7",
        "twice(limit) > 8",
    ),
    (
        "var top: int;
         procedure allocate(n: int) returns (p: int); requires n > 0; modifies top; ensures p == old(top) && top >= p + n;
         procedure main() modifies top; { var p, q: int; call p := allocate(4); call q := allocate(1); assert CLAIM; }",
        "q >= p + 4",
        "q == p + 4",
    ),
    (
        "procedure main() { var i: int; i := 0;
           while (true) invariant i <= 2; { if (i == 2) { break; } else if (*) { i := i + 1; } else { i := 2; } }
           assert CLAIM; }",
        "(if i == 2 then -7 div 2 else 0) == -4",
        "i mod 2 == 1",
    ),
];

fn check_features(verifier: &str) {
    for (source, holds, fails) in FEATURES {
        let flags = format!("--verifier {verifier}");
        check(&source.replace("CLAIM", holds), &flags).exits(OK);
        check(&source.replace("CLAIM", fails), &flags).exits(BUG);
    }
}

#[test]
fn the_language_on_the_builtin_verifier() {
    check_features("builtin");
}

#[test]
fn the_language_on_boogie() {
    tools::boogie3().into_iter().for_each(|_| check_features("boogie"));
}

const GROWING: &str = "\
function {:note \"kept\"} grow(x: int): int;
axiom (forall x: int :: {grow(x)} grow(x) > x);
procedure main() { assert {:msg \"mine\"} grow(1) > LIMIT; }";

#[test]
fn only_boogie_decides_what_rests_on_a_quantified_axiom() {
    let (holds, fails) = (GROWING.replace("LIMIT", "1"), GROWING.replace("LIMIT", "2"));
    let undecided = check(&holds, "").exits(UNKNOWN);
    assert!(undecided.stdout.contains("--verifier boogie"), "{undecided}");
    bpl(&holds).seqc("translate in.bpl --emit c").refuses("--emit boogie");
    if tools::boogie3().is_some() {
        check(&holds, "--verifier boogie").exits(OK);
        assert_eq!(check(&fails, "--verifier boogie").exits(BUG).json()["assumed"][0]["line"], 2);
    }
}

#[test]
fn axioms_functions_and_attributes_are_in_the_output() {
    let emitted = bpl(&GROWING.replace("LIMIT", "1")).seqc("translate in.bpl").exits(OK).stdout;
    for kept in ["function {:note \"kept\"}", "axiom (forall", "{:msg \"mine\"}"] {
        assert!(emitted.contains(kept), "{kept} is not in\n{emitted}");
    }
}

#[test]
fn a_trace_names_the_source_of_generated_code() {
    let source = "procedure main() { var x: int;
        assume {:sourceloc \"queue.c\", 7, 3} true;
        x := 1;
        assume {:sourceloc \"queue.c\", 12, 5} true;
        assert x == 2; }";
    let result = check(source, "").exits(BUG).json();
    let place = |at: &Value| format!("{}:{}", at["file"].as_str().unwrap(), at["line"]);
    let steps: Vec<String> = result["trace"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(steps, ["queue.c:7", "queue.c:12"]);
    assert_eq!(place(&result["location"]["generated"]), "in.bpl:5");
}

#[test]
fn a_saved_result_replays() {
    let sandbox = bpl(&two_increments("t := x; x := t + 1;").replace('\n', "\r\n"));
    sandbox.write("result.json", sandbox.seqc("check in.bpl --format json").exits(BUG).stdout);
    sandbox.seqc("replay result.json").exits(BUG);
}

#[test]
fn bad_input_is_refused_at_its_cause() {
    let nested = format!("assert {}true{};", "(".repeat(100_000), ")".repeat(100_000));
    for (body, cause) in [
        ("assert true", "`;`"),
        ("counter := 1;", "did you mean `count`?"),
        ("count := true;", "`int`"),
        ("goto nowhere;", "no label `nowhere`"),
        ("call mian();", "did you mean `main`?"),
        ("assert (lambda x: int :: x)[1] == 1;", "not supported"),
        ("assert 1.5 > 1.0;", "must be an integer"),
        ("assume {:wait} true;", "not supported"),
        ("/* open", "comment"),
        (&nested, "nest"),
    ] {
        check(&format!("var count: int; procedure main() modifies count; {{ {body} }}"), "")
            .refuses(cause);
    }
    check("procedure start() {}", "").refuses("{:entrypoint}");
}
