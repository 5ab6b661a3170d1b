//! Random runs.

use std::cell::Cell;

use seqc_interp::sample;

use crate::case;

/// Whatever is found must replay. The search ends once it has asked `polls` times whether to stop.
#[track_caller]
fn check_sample(text: &str, polls: u32, expected: &str) {
    let (case, asked) = (case(text), Cell::new(0));
    let should_stop = || asked.replace(asked.get() + 1) >= polls;
    let found = sample(&case.program, &case.properties, 1, &should_stop);
    assert_eq!(found.map_or("nothing".to_owned(), |schedule| case.outcome(&schedule)), expected);
}

#[test]
fn a_bug_after_many_tasks_is_found_and_replays() {
    check_sample(
        r#"var count: int; var m: task;
           proc p(i: int) { access write 1[i] "slot"; lock m; yield; count = count + 1; unlock m; }
           proc main() {
             var i: int;
             while i < 20000 { post p(i); i = i + 1; yield; }
             await count == 20000;
             assert false;
           }"#,
        2_000_000,
        "Assertion: assert false",
    );
}

#[test]
fn a_segment_that_cannot_complete_is_taken_back() {
    check_sample(
        r#"var turn, secret: int;
           setup proc init() { havoc secret; }
           proc spin() { while true { } }
           proc quit() { access read 0 "x"; assume false; }
           proc p(i: int) { var n: int; havoc n; assume turn == i && n > 1 && secret > 2; turn = turn + 1; }
           proc main() {
             var i: int;
             post spin(); post quit();
             while i < 9 { post p(8 - i); i = i + 1; }
             await turn == 9;
             access atomic write 0 "x";
           }"#,
        100_000,
        r#"NoRace: access atomic write 0 "x""#,
    );
}

#[test]
fn the_writes_of_a_discarded_segment_are_never_seen() {
    check_sample(
        "var x: int;
         proc p() { x = 1; assume false; }
         proc main() { post p(); yield; assert x == 0; }",
        2_000,
        "nothing",
    );
}

#[test]
fn deadlocks_and_failures_in_the_set_up_are_found() {
    check_sample(
        "var a, b: task;
         proc p() { lock b; lock a; unlock a; unlock b; }
         proc main() { post p(); lock a; lock b; unlock b; unlock a; }",
        2_000,
        "NoDeadlock: lock a",
    );
    let text = "setup proc init() { var n: int; havoc n; assert n != 700; } proc main() { }";
    check_sample(text, 2_000, "Assertion: assert n != 700");
}
