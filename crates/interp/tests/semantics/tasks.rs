//! Segments, waits, deadlocks, bounds and properties.

use seqc_ir::Property;
use seqc_search::{Finding, Scheduler};

use crate::support::{case, check, check_main};

/// A program in which `main` posts an observer of `x`, and then runs `body`.
fn observed(body: &str) -> String {
    format!(
        "var x: int;
         proc observer() {{ assert x != 1; }}
         proc pause() {{ yield; }}
         proc main() {{ post observer(); {body} }}"
    )
}

const SEEN: &str = "Assertion: assert x != 1";

#[test]
fn tasks_switch_only_at_switch_points() {
    check(&observed("x = 1; x = 2;"), "exhausted");
    check(&observed("x = 1; yield; x = 2;"), SEEN);
    check(&observed("x = 1; await true; x = 2;"), SEEN);
    check(&observed("x = 1; call pause(); x = 2;"), SEEN);
    check(&observed("x = 1;"), SEEN);
}

#[test]
fn atomic_blocks_cover_callees_and_end_at_a_jump() {
    check(&observed("atomic { x = 1; yield; call pause(); x = 2; }"), "exhausted");
    check(&observed("atomic { x = 1; goto out; } out: yield; x = 2;"), SEEN);
    check(
        "var x: int;
         proc child() { x = 1; yield; x = 2; }
         proc main() { atomic { post child(); } yield; assert x != 1; }",
        SEEN,
    );
}

#[test]
fn a_wait_in_an_atomic_block_is_an_assumption() {
    check(&observed("x = 1; atomic { await false; }"), "exhausted");
}

#[test]
fn an_unfinished_segment_is_seen_by_nobody() {
    check(&observed("x = 1; assume false;"), "exhausted");
    check(&observed("x = 1; while true { }"), "exhausted");
    check(&observed("x = 1; while true cut 2 { }"), "exhausted");
}

#[test]
fn nothing_later_hides_a_failure() {
    check_main("assert false; assume false;", "Assertion: assert false");
    check(
        "proc count() { var i: int; while true { i = i + 1; } }
         proc late() { yield; yield; assert false; }
         proc main() { post count(); post late(); }",
        "Assertion: assert false",
    );
}

#[test]
fn mutexes_exclude_and_joins_wait() {
    let counter = |lock: &str, unlock: &str| {
        format!(
            "var x: int; var m: [int]task;
             proc add() {{ var t: int; {lock} t = x; yield; x = t + 1; {unlock} }}
             proc main() {{
               var a, b: task; post a = add(); post b = add(); join a; join b; assert x == 2;
             }}"
        )
    };
    check(&counter("lock m[3];", "unlock m[3];"), "exhausted");
    check(&counter("", ""), "Assertion: assert x == 2");
}

#[test]
fn only_the_holder_may_unlock() {
    let text = "var m: task; proc other() { unlock m; assert false; }
                proc main() { lock m; post other(); }";
    check(text, "MutexHeld: unlock m");
    assert_eq!(case(text).without(Property::Runtime).finding(Scheduler::Any), "exhausted");
}

#[test]
fn all_tasks_blocked_is_a_deadlock() {
    check_main("await false;", "NoDeadlock: await false");
    check_main("var t: task; join t;", "NoDeadlock: join t");
    check(
        "var m: task; proc p() { lock m; } proc main() { post p(); post p(); }",
        "NoDeadlock: lock m",
    );
    check("var go: bool; proc p() { go = true; } proc main() { post p(); await go; }", "exhausted");
    check("proc p() { while true { yield; } } proc main() { post p(); await false; }", "exhausted");
    let ignored = case("proc main() { await false; }").without(Property::Deadlock);
    assert_eq!(ignored.finding(Scheduler::Any), "exhausted");
}

#[test]
fn a_cycle_is_a_deadlock_while_others_run() {
    let spinning = |body: &str| {
        format!(
            "var m: task;
             proc spin() {{ while true {{ yield; }} }}
             proc take() {{ lock m; }}
             proc main() {{ var t: task; post spin(); {body} }}"
        )
    };
    check(&spinning("lock m; lock m;"), "NoDeadlock: lock m");
    check(&spinning("join self;"), "NoDeadlock: join self");
    check(&spinning("lock m; post t = take(); join t;"), "NoDeadlock: lock m");
    check(&spinning("lock m; post take();"), "exhausted");
    check(&spinning("await false from self;"), "NoDeadlock: await false from self");
    check(&spinning("await false from m;"), "exhausted");
    check(&spinning("await true from self;"), "exhausted");
    check(&spinning("lock m; post t = take(); await false from t;"), "NoDeadlock: lock m");
    check(&spinning("post t = spin(); await false from t;"), "exhausted");
}

#[test]
fn a_deadlock_may_depend_on_an_unread_value() {
    check_main("var b: bool; havoc b; await !b;", "NoDeadlock: await !b");
    check_main("var b: bool; havoc b; await b || !b;", "exhausted");
}

#[test]
fn a_task_that_has_not_started_is_not_blocked() {
    let stuck = case("proc p() { await false; } proc main() { post p(); }");
    let Finding::Bug(schedule) = stuck.explore(Scheduler::Any).finding else { panic!() };
    assert_eq!(schedule.segments.len(), 2);
}

#[test]
fn the_monitor_runs_after_the_set_up_and_each_segment() {
    let watched = |first: i32, body: &str| {
        format!(
            "var x: int;
             setup proc init() {{ x = {first}; }}
             monitor proc watch() {{ assert x != 1, invariant; }}
             proc main() {{ {body} }}"
        )
    };
    let broken = "Invariant: assert x != 1, invariant";
    check(&watched(1, "x = 0;"), broken);
    check(&watched(0, "x = 1; yield; x = 0;"), broken);
    check(&watched(0, "x = 1;"), broken);
    check(&watched(0, "x = 1; x = 0;"), "exhausted");
}

#[track_caller]
fn check_cuts(text: &str, finding: &str, cuts: &[&str]) {
    let case = case(text);
    assert_eq!(case.finding(Scheduler::Any), finding);
    let found = case.explore(Scheduler::Any).reached.cuts;
    assert_eq!(found.into_iter().map(|cut| case.source(cut.span)).collect::<Vec<_>>(), cuts);
}

#[test]
fn a_loop_is_cut_by_the_runs_of_each_entry() {
    let nested = |bound: u32| {
        format!(
            "proc main() {{
               var i, j: int;
               while i < 2 cut 2 {{ i = i + 1; j = 0; while j < 3 cut {bound} {{ j = j + 1; }} }}
               assert false;
             }}"
        )
    };
    check_cuts(&nested(3), "Assertion: assert false", &[]);
    check_cuts(&nested(2), "exhausted", &["while j < 3"]);
}

#[test]
fn activations_are_counted_along_calls_and_posts() {
    let chain = |origin: &str, start: &str, bound: u32| {
        format!(
            "max_active {bound};
             {origin} proc down(n: int) {{ assert n < 3; {start} down(n + 1); }}
             proc main() {{ call down(1); }}"
        )
    };
    for start in ["call", "post"] {
        check_cuts(&chain("", start, 3), "Assertion: assert n < 3", &[]);
        check_cuts(&chain("", start, 2), "exhausted", &["down"]);
        check_cuts(&chain("generated", start, 2), "Assertion: assert n < 3", &[]);
    }
    let twice = "max_active 1; proc p() { } proc main() { call p(); call p(); assert false; }";
    check_cuts(twice, "Assertion: assert false", &[]);
    let at_start = "max_active 1; proc main() { post main(); assert false; }";
    check_cuts(at_start, "Assertion: assert false", &[]);
}

#[test]
fn assertions_that_are_off_are_skipped_and_errors_cut() {
    let text = "proc main() { assert false; assert false, in_range; await false; }";
    let no_assert = case(text).without(Property::Assert);
    assert_eq!(no_assert.finding(Scheduler::Any), "InRange: assert false, in_range");
    assert_eq!(no_assert.without(Property::Runtime).finding(Scheduler::Any), "exhausted");
}

#[test]
fn deep_recursion_needs_no_deep_stack() {
    check(
        "proc depth(n: int) -> (d: int) { if n > 0 { call d = depth(n - 1); d = d + 1; } }
         proc main() { var d: int; call d = depth(50000); assert d != 50000; }",
        "Assertion: assert d != 50000",
    );
}

#[test]
fn each_task_has_its_own_variables() {
    check(
        "per_task var n: int;
         setup proc init() { n = 5; }
         proc p() { assert n == 0; n = 1; yield; assert n == 1; }
         proc main() { post p(); post p(); yield; assert n == 5; }",
        "exhausted",
    );
}

#[test]
fn an_atomic_section_may_cross_calls() {
    let program = |last: &str| {
        format!(
            "var x: int; per_task var depth: u8; atomic_depth depth;
             proc begin() {{ depth = depth + 1; }}
             proc p() {{ assert x == 0; }}
             proc main() {{ post p(); call begin(); x = 1; yield; {last} x = 0; }}"
        )
    };
    check(&program(""), "exhausted");
    check(&program("await false;"), "exhausted");
    check(&program("depth = 0; yield;"), "Assertion: assert x == 0");
}

#[test]
fn what_is_not_modelled_is_a_cut() {
    let text = r#"proc main() { assert false, "asm"; assert false; }"#;
    check_cuts(text, "exhausted", &[r#"assert false, "asm""#]);
}

#[test]
fn a_dead_local_does_not_tell_states_apart() {
    let states = |last: &str| {
        let text = format!(
            "proc main() {{ var n, copy: u8; havoc n; copy = n; yield; yield; yield; yield; {last} }}"
        );
        case(&text).explore(Scheduler::Any).states
    };
    assert_eq!(states("assume copy > 0;") - states("copy = 1; assume copy > 0;"), 4 * 255);
}
