//! What the preparing passes make of small programs.

use seqc_ir::text::{parse, print};
use seqc_ir::{Preemption, Spec};
use seqc_seqtrans::{lint, possible_cuts, prepare};

use crate::prepared;

fn check(name: &str, preemption: Preemption, input: &str) {
    let output = print(&prepare(parse(input).unwrap(), preemption, Spec::default(), &|_, _| {}));
    let input: Vec<&str> = input.lines().map(str::trim).collect();
    insta::assert_snapshot!(name, format!("{}\n\n----\n\n{output}", input.join("\n")));
}

#[test]
fn each_shared_read_and_write_is_an_access() {
    check(
        "every_access",
        Preemption::EveryAccess,
        "var x, fixed: int; var m: [int]int; var mutex: task;
         proc main() {
           var i: int;
           yield; x = x + fixed;
           m[i + 1] = m[x];
           assume i > 0 && x > 0;
           x = 1 / nonzero(i);
           lock mutex; unlock mutex;
           assume (forall k: int :: m[k] > x);
         }",
    );
}

#[test]
fn atomic_blocks_and_waits_are_only_marked() {
    check(
        "marks",
        Preemption::EveryAccess,
        "var x: int; var m: [int]int;
         proc bump() { x = x + 1; }
         proc main() {
           call bump();
           atomic { m[x] = 1; assume x > 0 || m[2] > 0 && x < 5; call bump(); }
           await m[x] > 0;
         }",
    );
}

#[test]
fn stated_accesses_get_a_yield_only_where_a_write_could_be_lost() {
    check(
        "stated",
        Preemption::Stated,
        r#"var x: u8; var live: bool; var mutex: task; per_task var depth: u8; atomic_depth depth;
           proc main() {
             var t: u8;
             access read 0 "x"; assert live, valid_access; t = x; show read "x" = t; assume t > 0;
             atomic { x = 1; assume t > 1; }
             while t < 9 { t = t + 1; }
             if t == 3 { x = 2; goto out; }
             assert true, valid_free; assume t > 2;
             out: assert false, "asm";
             lock mutex; assume t > 3;
             depth = 1; x = 3; access read 0 "x"; depth = 0; assume t > 4;
             while t > 0 { access write 0 "x"; x = t; }
           }"#,
    );
}

#[test]
fn checks_and_witnesses_become_statements() {
    check(
        "cooperative",
        Preemption::Cooperative,
        "var a, b: [int]int;
         proc unused() { }
         proc main() {
           var n: int;
           assume n > 0 && 1 / nonzero(n) > 0;
           assert a == b;
           assert (forall k: int :: a[k] > 0);
         }",
    );
}

#[test]
fn a_program_of_stated_accesses_needs_no_switch_point() {
    let program = parse("proc p() { } proc main() { post p(); }").unwrap();
    let warnings = |preemption| lint(&program, preemption, None).len();
    assert_eq!([Preemption::Cooperative, Preemption::Stated].map(warnings), [1, 0]);
}

#[test]
fn what_is_not_modelled_is_a_possible_cut() {
    let text = r#"proc main() { assert false; assert false, "asm"; }"#;
    let places = possible_cuts(&prepared(text, Preemption::Stated, Spec::default()));
    let places: Vec<&str> = places.iter().map(|cut| &text[cut.span.bytes()]).collect();
    assert_eq!(places, [r#"assert false, "asm";"#]);
}
