//! Which cycles are fair.

use seqc_ir::{Property, Spec};
use seqc_search::Scheduler;

use crate::support::case;

#[track_caller]
fn check_lasso(text: &str, expected: bool) {
    let mut case = case(text);
    case.program.spec = Spec::of(&[Property::Nontermination]);
    let finding = case.finding(Scheduler::Any);
    assert_eq!(finding.split(':').next(), Some(if expected { "Terminates" } else { "exhausted" }));
}

fn spinning_beside(other: &str) -> String {
    format!(
        "var done: bool;
         proc other() {{ {other} }}
         proc main() {{ post other(); while !done {{ yield; }} }}"
    )
}

#[test]
fn a_task_that_can_run_must_run_in_the_cycle() {
    check_lasso(&spinning_beside("done = true;"), false);
    check_lasso(&spinning_beside("while true { yield; }"), true);
}

#[test]
fn a_task_that_stays_blocked_need_not() {
    check_lasso(&spinning_beside("await false; done = true;"), true);
    check_lasso(&spinning_beside("var b: bool; havoc b; await b; done = true;"), true);
}

#[test]
fn loop_counters_do_not_tell_states_apart() {
    check_lasso("proc main() { while true cut 3 { yield; } }", true);
    check_lasso("proc main() { var i: int; while true cut 3 { i = i + 1; yield; } }", false);
}
