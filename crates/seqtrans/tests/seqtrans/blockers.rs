//! Cycles through the blockers of `await`s, in every scheme.

use seqc_ir::{Claim, Preemption, Property, Spec};
use seqc_seqtrans::{Goal, SCHEMES};

use crate::{Failure, find, prepared};

/// A third task never ends or waits, so only a cycle is a deadlock.
#[track_caller]
fn check(posted: &str, main: &str, is_deadlock: bool) {
    let text = format!(
        "var m, owner, first: task; var busy: bool; var owners: [int]task;
         setup proc init() {{ m = none; owner = none; first = none; busy = true; owners = fill<int>(none); }}
         proc spin() {{ while true {{ yield; }} }}
         proc p() {{ {posted} }}
         proc main() {{ var t: task; first = self; post t = p(); post spin(); {main} }}"
    );
    let program = prepared(&text, Preemption::Cooperative, Spec::of(&[Property::Deadlock]));
    for scheme in SCHEMES {
        let expected = is_deadlock.then_some(Failure::Bug(Claim::NoDeadlock));
        assert_eq!(find(&program, &Goal::BUG, scheme), expected, "{}", scheme.name);
    }
}

#[test]
fn a_blocker_is_part_of_a_cycle() {
    check("", "await !busy from self;", true);
    check("await !busy from first;", "await !busy from t;", true);
    check("await !busy from first;", "join t;", true);
    check("owners[1] = self; lock m;", "m = self; await !busy from owners[1];", true);
}

#[test]
fn another_task_may_close_the_cycle() {
    check("owner = first; while true { yield; }", "await !busy from owner;", true);
}

#[test]
fn a_wait_that_can_end_or_has_no_blocker_is_in_no_cycle() {
    check("await !busy;", "await !busy from t;", false);
    check("await !busy from owner;", "await !busy from t;", false);
    check("await busy from first;", "await !busy from t;", false);
    check("", "owner = self; owner = none; await !busy from owner;", false);
}
