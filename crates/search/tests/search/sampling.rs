//! Random runs.

use seqc_interp::{Schedule, Segment};
use seqc_ir::TaskPath;
use seqc_search::{Reached, Scheduler, posts_many_tasks, sample, shrink, survey};

use crate::support::{after_polls, case};

/// Whatever is found must replay. The search ends once it has asked `polls` times whether to stop.
#[track_caller]
fn check_sample(text: &str, polls: u32, expected: &str) {
    let case = case(text);
    let found = sample(&case.program, 1, &after_polls(polls)).ok();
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
        50_000,
        "Assertion: assert false",
    );
}

#[test]
fn a_segment_that_cannot_complete_is_rolled_back() {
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
        10_000,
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

#[test]
fn loops_are_kept_in_lockstep_while_a_task_is_held() {
    check_sample(
        "var a, b: int;
         proc p() { var i: int; while i < 20 { yield; a = b + 1; i = i + 1; } }
         proc q() { var i: int; while i < 20 { yield; b = a + 1; i = i + 1; } }
         proc main() { post p(); post q(); yield; assert a < 40; }",
        30_000,
        "Assertion: assert a < 40",
    );
}

/// A run from the start passes all twelve tests once in 4^12 tries at best.
#[test]
fn unlikely_steps_are_found_one_at_a_time() {
    let test = |i: u32| format!("yield; havoc n; if n != {} {{ return; }}", i % 4);
    let tests: String = (0..12).map(test).collect();
    let text = format!("proc main() {{ var n: int; {tests} assert false; }}");
    check_sample(&text, 5_000, "Assertion: assert false");
}

#[test]
fn a_choice_is_repeated_through_hundreds_of_iterations() {
    check_sample(
        "proc main() {
           var go: bool; var i: int;
           havoc go;
           while go { i = i + 1; havoc go; }
           assert i < 500;
         }",
        5_000,
        "Assertion: assert i < 500",
    );
}

#[test]
fn a_task_is_caught_midway_after_thousands_were_posted() {
    check_sample(
        "var x: int; var m: task;
         proc p() { lock m; x = 1; yield; x = 0; unlock m; }
         proc main() {
           var i: int;
           while i < 5000 { post p(); i = i + 1; yield; }
           assert x == 0;
         }",
        10_000,
        "Assertion: assert x == 0",
    );
}

#[test]
fn a_task_that_is_left_out_of_a_crowd_blocks_nobody() {
    check_sample(
        "var done: int;
         setup proc init() { done = 0; }
         proc p() { done = done + 1; }
         proc main() {
           var i: int;
           while i < 1000 { post p(); i = i + 1; yield; }
           await done == 1000;
         }",
        10_000,
        "nothing",
    );
}

#[test]
fn shrinking_drops_bystanders_and_needless_switches() {
    let case = case(
        "var x, y: int;
         proc p() { yield; yield; x = 1; }
         proc idle() { while true { y = y + 1; yield; } }
         proc main() { post p(); post idle(); yield; yield; assert x == 0; }",
    );
    let schedule = |tasks: &str| {
        let path = |task: char| TaskPath(task.to_digit(10).into_iter().collect());
        let segment = |task| Segment { arrival: None, task: path(task), choices: Vec::new() };
        Schedule { segments: tasks.chars().map(segment).collect() }
    };
    let long = schedule("m1011m10101m");
    assert_eq!(case.outcome(&long), "Assertion: assert x == 0");
    let short = shrink(&case.program, long.clone(), &|| false);
    assert!([schedule("m000mm"), schedule("mm000m")].contains(&short), "{short:?}");
    assert_eq!(shrink(&case.program, long.clone(), &|| true), long);
}

/// The first place takes one round to reach, the assertion two, and the last place three.
#[test]
fn a_survey_sees_what_the_rounds_allow_and_no_more() {
    let case = case(
        r#"var x: int;
         proc q() { await x == 1; x = 2; await x == 3; x = 4; }
         proc r() { assert false, "asm"; }
         proc main() {
           post q(); post r(); x = 1;
           await x == 2; assert x == 2; x = 3;
           await x == 4; assert x == 0, "asm";
         }"#,
    );
    let survey = |scheduler| survey(&case.program, scheduler, &|_| false, &after_polls(100));
    for (scheduler, cuts, assertion) in [
        (Scheduler::Rounds(1), 1, false),
        (Scheduler::Rounds(2), 1, true),
        (Scheduler::Rounds(3), 2, true),
        (Scheduler::Rounds(u32::MAX), 2, true),
        (Scheduler::Any, 2, true),
    ] {
        let reached = survey(scheduler);
        assert_eq!((reached.cuts.len(), reached.assertion), (cuts, assertion));
        assert_eq!(reached, case.explore(scheduler).reached);
    }
    assert_eq!(survey(Scheduler::Delays(9)), Reached::default());
}

#[test]
fn a_survey_of_an_endless_program_goes_deep_and_can_be_stopped() {
    let case = case(
        "var turn: int;
         proc p(me: int) { while true { await turn % 2 == me; turn = turn + 1; } }
         proc main() { post p(0); post p(1); await turn > 40; assert true; }",
    );
    let reached = survey(&case.program, Scheduler::Any, &|_| false, &after_polls(100));
    assert!(reached.assertion && reached.second_task);
}

#[test]
fn many_tasks_are_told_from_a_few() {
    for (tasks, is_many) in [(20, false), (10_000, true)] {
        let case = case(&format!(
            "proc p() {{ yield; }}
             proc main() {{ var i: int; i = 0; while i < {tasks} {{ post p(); i = i + 1; }} }}"
        ));
        assert_eq!(posts_many_tasks(&case.program), is_many);
    }
}
