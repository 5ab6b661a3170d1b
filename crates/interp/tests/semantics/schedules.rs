//! Stored schedules and verifiers' witnesses, none of which is trusted.

use seqc_interp::{Scalar, Schedule, Segment, follow};
use seqc_ir::{FileId, Property, Site, TaskPath, Witness};
use seqc_trace::replay;

use crate::support::{Case, case};

const MAIN: &[u32] = &[];
const CHILD: &[u32] = &[0];

type Choices<'a> = &'a [(&'a str, i128)];

fn schedule(segments: &[(&[u32], Choices)]) -> Schedule {
    let segment = |(task, choices): &(&[u32], Choices)| Segment {
        arrival: None,
        task: TaskPath(task.to_vec()),
        choices: choices.iter().map(|(name, n)| (name.to_string(), Scalar::Number(*n))).collect(),
    };
    Schedule { segments: segments.iter().map(segment).collect() }
}

#[track_caller]
fn check_replay(body: &str, segments: &[(&[u32], Choices)], expected: &str) {
    let text = format!(
        "var m: task; var a: [int]int;
         proc p() {{ lock m; }}
         proc main() {{ var n: int; var b: bool; var t: task; {body} }}"
    );
    assert_eq!(case(&text).outcome(&schedule(segments)), expected);
}

#[test]
fn a_schedule_must_run_tasks_that_can_run() {
    let (main, child): ((_, Choices), (_, Choices)) = ((MAIN, &[]), (CHILD, &[]));
    check_replay("", &[child], "segment 1 runs a task that has not been posted");
    check_replay("", &[main, main], "segment 2 runs main, which has ended");
    check_replay(
        "lock m; post p(); yield;",
        &[main, main, child, child],
        "in segment 4, p#1 is blocked: main holds `m`",
    );
    check_replay(
        "post t = p(); join t;",
        &[main, main],
        "in segment 2, main is blocked: p#1 has not ended",
    );
}

#[test]
fn a_schedule_must_reach_a_failure() {
    let check = |body, expected| check_replay(body, &[(MAIN, &[])], expected);
    check("yield; assert false;", "the execution ends without a failure");
    check("assume b;", "in segment 1, main meets an assumption that does not hold");
    check("while true cut 1 { }", "in segment 1, main goes past the unwinding bound");
    check(r#"assert false, "asm";"#, "in segment 1, main meets something that is not modelled");
    check("while true { }", "in segment 1, main reaches no switch point in 5000000 steps");
    let case = case("proc main() { while true { } }");
    let stopped = replay(&case.program, &schedule(&[(MAIN, &[])]), &|| true);
    assert_eq!(stopped.unwrap_err().reason, "the replay was stopped");
}

#[test]
fn values_are_checked_and_have_defaults() {
    check_replay("havoc b; assert b;", &[(MAIN, &[("b", 2)])], "`b` cannot be 2");
    check_replay("havoc t; join t;", &[(MAIN, &[("t", 1)])], "`t` cannot be 1");
    check_replay("havoc n in 3..=5; assert n < 6;", &[(MAIN, &[("n", 6)])], "`n` cannot be 6");
    check_replay("havoc n in 3..=5; assert n != 3;", &[(MAIN, &[])], "Assertion: assert n != 3");
    check_replay("havoc n; assert n != 0;", &[(MAIN, &[])], "Assertion: assert n != 0");
}

#[test]
fn only_assumptions_and_assertions_may_be_undecidable() {
    let check = |stmt: &str, expected| {
        let stmt = stmt.replace("ALL", "(forall i: int :: a[i] > 0)");
        check_replay(&format!("havoc a; {stmt} assert b;"), &[(MAIN, &[])], expected);
    };
    check("assume ALL;", "Assertion: assert b, given assume (forall i: int :: a[i] > 0)");
    check("assert ALL;", "Assertion: assert b, given assert (forall i: int :: a[i] > 0)");
    check("if ALL { }", "a quantifier or a comparison of maps cannot be decided");
}

/// Values are given for the statement that starts with some text. The recorded task 7 is `main`.
#[track_caller]
fn follow_witness(
    case: &Case,
    segments: &[&[u32]],
    values: &[(&[u32], &str, &[i128])],
) -> Schedule {
    let values = values.iter().map(|(task, stmt, values)| {
        let site = if stmt.starts_with("havoc") { Site::Havoc } else { Site::Reads };
        let site = site(FileId(0), case.text.find(stmt).unwrap() as u32);
        ((TaskPath(task.to_vec()), site), values.iter().copied().collect())
    });
    let witness = Witness {
        segments: segments.iter().map(|task| TaskPath(task.to_vec())).collect(),
        values: values.collect(),
        tasks: [(7, TaskPath::default())].into(),
    };
    let schedule = follow(&case.program, &witness, &|| false).unwrap();
    replay(&case.program, &schedule, &|| false).unwrap();
    schedule
}

#[test]
fn a_havoc_takes_its_value_at_once_and_the_schedule_has_it_at_the_first_read() {
    let case = case(
        "var x: int;
         setup proc init() { havoc x; }
         proc p() { var i, n: int; while i < 3 { havoc n; i = i + 1; } yield; assert n != x; }
         proc main() { post p(); }",
    );
    assert_eq!(
        follow_witness(
            &case,
            &[MAIN, CHILD, CHILD, MAIN],
            &[(MAIN, "havoc x", &[9]), (CHILD, "havoc n", &[1, 2, 9])]
        ),
        schedule(&[(MAIN, &[]), (CHILD, &[]), (CHILD, &[("n", 9), ("x", 9)])])
    );
}

#[test]
fn recorded_reads_follow_short_circuits_and_bind_only_open_cells() {
    let case = case(
        "proc main() {
           var m, zeros: [int]int; var k: int; havoc m; havoc k; m[0] = 1;
           assume (m[0] == 1 || m[7] == 0) && zeros[1] < m[m[k]];
           yield;
           assert m[5] + m[k] != 11;
         }",
    );
    assert_eq!(
        follow_witness(
            &case,
            &[MAIN, MAIN],
            &[(MAIN, "havoc k", &[2]), (MAIN, "assume", &[99, 5, 6]), (MAIN, "assert", &[99, 99])]
        ),
        schedule(&[(MAIN, &[("k", 2), ("m[2]", 5), ("m[5]", 6)]), (MAIN, &[])])
    );
}

#[test]
fn loops_skipped_assertions_and_blocked_waits_take_their_reads() {
    let case = case(
        "proc main() {
           var m: [int]int; var i: int; havoc m;
           while m[i] > 0 { i = i + 1; }
           assert m[8] == 0;
           await m[8] != 4 || m[9] != i;
         }",
    );
    assert_eq!(
        follow_witness(
            &case.without(Property::Assert),
            &[MAIN],
            &[(MAIN, "while", &[3, -1]), (MAIN, "assert", &[4]), (MAIN, "await", &[0, 1])]
        ),
        schedule(&[(MAIN, &[("m[0]", 3), ("m[1]", -1), ("m[8]", 4), ("m[9]", 1)])])
    );
}

#[test]
fn recorded_tasks_that_never_run_stay_distinct() {
    let case = case(
        "proc main() {
           var a, b, c, d: task; havoc a; havoc b; havoc c; havoc d;
           assume a == self && b != none && b != a && b != c && b == d; assert false;
         }",
    );
    let values: [(_, _, &[i128]); 4] = [
        (MAIN, "havoc a", &[7]),
        (MAIN, "havoc b", &[-4]),
        (MAIN, "havoc c", &[8]),
        (MAIN, "havoc d", &[-4]),
    ];
    assert_eq!(case.outcome(&follow_witness(&case, &[MAIN], &values)), "Assertion: assert false");
}

#[test]
fn a_failure_in_the_set_up_has_one_segment() {
    let case = case("setup proc init() { var n: int; havoc n; assert n != 3; } proc main() { }");
    let followed = follow_witness(&case, &[], &[(MAIN, "havoc n", &[3])]);
    assert_eq!(followed, schedule(&[(MAIN, &[("n", 3)])]));
}
