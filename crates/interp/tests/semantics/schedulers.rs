//! The least rounds and delays that show a bug, worked out from the definitions.

use seqc_interp::{Finding, Scheduler};

use crate::case;

#[track_caller]
fn check_least(text: &str, rounds: u32, delays: u32) {
    let case = case(text);
    let least = |scheduler: fn(u32) -> Scheduler| {
        (0..10).find(|&bound| case.finding(scheduler(bound)).starts_with("Assertion"))
    };
    assert_eq!((least(Scheduler::Rounds), least(Scheduler::Delays)), (Some(rounds), Some(delays)));
}

/// `main` posts `p` and `q`, and `p` posts `r`. Each appends its digit, and the given order is the bug.
fn tree(order: u32) -> String {
    format!(
        "var log: int;
         proc note(digit: int) {{ log = 10 * log + digit; assert log != {order}; }}
         proc p() {{ post r(); call note(1); }}
         proc r() {{ call note(2); }}
         proc q() {{ call note(3); }}
         proc main() {{ post p(); post q(); }}"
    )
}

#[test]
fn task_order_is_the_preorder_of_posts() {
    check_least(&tree(123), 1, 0);
    check_least(&tree(132), 2, 1);
    // `r` takes the round to which `p` was delayed, and follows it for free.
    check_least(&tree(312), 2, 1);
}

#[test]
fn skipping_a_task_costs_a_delay_but_no_round() {
    check_least(&tree(3), 1, 1);
    check_least(&tree(13), 1, 1);
}

#[test]
fn a_task_may_take_many_segments_in_a_round() {
    check_least("proc main() { yield; yield; yield; assert false; }", 1, 0);
}

#[test]
fn a_blocked_task_must_be_delayed_each_time_it_is_passed() {
    check_least(
        "var turn: int;
         proc stuck() { await false; }
         proc partner() { turn = 1; await turn == 2; turn = 3; }
         proc main() {
           post stuck(); post partner(); await turn == 1; turn = 2; await turn == 3; assert false;
         }",
        3,
        5,
    );
}

#[test]
fn each_handshake_needs_a_round() {
    check_least(
        "var served: int;
         proc helper() { served = served + 1; }
         proc main() {
           var i: int;
           while i < 4 { post helper(); i = i + 1; await served == i; }
           assert served < 4;
         }",
        5,
        4,
    );
}

#[test]
fn the_search_says_whether_the_bound_mattered() {
    let case = case(
        "var b: bool;
         proc flip() { while true { b = !b; yield; } }
         proc main() { post flip(); post flip(); }",
    );
    let limited = |scheduler| {
        let exploration = case.explore(scheduler);
        assert_eq!(exploration.finding, Finding::Exhausted);
        exploration.scheduler_limited
    };
    assert!(limited(Scheduler::Rounds(1)) && limited(Scheduler::Delays(0)));
    assert!(!limited(Scheduler::Any));
    assert!(!limited(Scheduler::Rounds(u32::MAX)) && !limited(Scheduler::Delays(u32::MAX)));
}
