//! Which pairs of accesses race.

use seqc_ir::Property;
use seqc_search::Scheduler;

use crate::support::{Case, case};

fn two_tasks(first: &str, second: &str) -> Case {
    let text = format!(
        "var m: task; per_task var depth: u8; atomic_depth depth;
         proc p() {{ var k: u8; {first} }}
         proc main() {{ var k: u8; post p(); yield; {second} }}"
    );
    case(&text.replace('#', "\"x\";"))
}

/// `#` ends an access.
#[track_caller]
fn check_race(first: &str, second: &str, expected: bool) {
    for (first, second) in [(first, second), (second, first)] {
        let finding = two_tasks(first, second).finding(Scheduler::Any);
        assert_eq!(finding.split(':').next(), Some(if expected { "NoRace" } else { "exhausted" }));
    }
}

#[test]
fn one_must_write() {
    check_race("access write 0 #", "access write 0 #", true);
    check_race("access write 0 #", "access read 0 #", true);
    check_race("access read 0 #", "access read 0 #", false);
    check_race("access write 0 # access write 0 #", "", false);
}

#[test]
fn one_must_not_be_atomic() {
    let atomic =
        ["access atomic write 0 #", "atomic { access write 0 # }", "depth = 1; access write 0 #"];
    for first in atomic {
        check_race(first, "access read 0 #", true);
        atomic.iter().for_each(|second| check_race(first, second, false));
    }
}

#[test]
fn they_must_cover_a_common_location() {
    let check = |first: &str, second: &str, expected| {
        let write = |location| format!("havoc k; access write {location} #");
        check_race(&write(first), &write(second), expected);
    };
    check("0", "1", false);
    check("0[1]", "0[2]", false);
    check("0[k]", "0[200u8]", true);
    check("0", "0[1][2]", true);
    check("0[1]", "0[1][2]", true);
    check("0[2]", "0[1][2]", false);
    check("0[1][4] extent 4", "0[1][7]", true);
    check("0[1][4] extent 4", "0[1][8] extent 4", false);
    check("0[1][4] extent 4", "0[2][4]", false);
    check("0[4] extent 2", "0[5][9]", true);
}

#[test]
fn an_access_that_does_not_happen_completes_no_race() {
    check_race("access write 0 #", "access atomic read 0 \"x\" if k > 0;", false);
    check_race("access write 0 #", "access atomic read 0 \"x\" if k == 0;", true);
}

#[test]
fn a_mutex_prevents_a_race() {
    let locked = "lock m; access write 0 # unlock m;";
    check_race(locked, locked, false);
    check_race(locked, "lock m; unlock m; access read 0 #", true);
}

#[test]
fn races_are_found_only_on_request() {
    let case = two_tasks("access write 0 #", "access write 0 #").without(Property::Race);
    assert_eq!(case.finding(Scheduler::Any), "exhausted");
}
