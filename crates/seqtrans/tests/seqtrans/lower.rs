//! The forms that no `.cp` program has, through every scheme that takes them and back to a trace.

use seqc_ir::{Claim, Preemption, Property, Spec};
use seqc_seqtrans::{Goal, SCHEMES};

use crate::{Failure, find, prepared};

/// Compares what fails, if anything, when `main` posts the first body and then runs the second.
#[track_caller]
fn check(posted: &str, main: &str, expected: Option<Claim>) {
    let text = format!(
        "var x: int; per_task var depth: u8; atomic_depth depth;
         setup proc init() {{ x = 0; }}
         proc p() {{ {posted} }}
         proc main() {{ post p(); {main} }}"
    );
    let spec = Spec::of(&[Property::Assert, Property::Race]);
    let program = prepared(&text, Preemption::Stated, spec);
    for scheme in SCHEMES {
        assert_eq!(
            find(&program, &Goal::BUG, scheme),
            expected.map(Failure::Bug),
            "{}",
            scheme.name
        );
    }
}

#[test]
fn accesses_race_where_their_extents_overlap() {
    for (written, read, races) in [
        ("0[4u8] extent 4", "0[7u8]", true),
        ("0[4u8] extent 4", "0[8u8] extent 4", false),
        ("0[254u8] extent 4", "0[0u8]", false),
        ("0[-128i8] extent 2", "0[127i8]", false),
        ("0[-128i8] extent 999", "0[127i8]", true),
        ("0[1]", "0[1][2u8]", true),
        ("0[1]", "1[1]", false),
    ] {
        let (write, read) =
            (format!("access write {written} \"a\";"), format!("access read {read} \"a\";"));
        check(&write, &read, races.then_some(Claim::NoRace));
    }
}

#[test]
fn an_atomic_access_races_only_if_it_happens_and_the_other_is_plain() {
    let write = r#"access atomic write 0 "x" if x == 0;"#;
    check(write, r#"access read 0 "x";"#, Some(Claim::NoRace));
    check(write, r#"x = 1; access read 0 "x";"#, None);
    check(write, r#"depth = 1; access read 0 "x";"#, None);
}

#[test]
fn nothing_switches_until_the_depth_is_zero() {
    let main =
        |depth| format!(r#"depth = 1; x = 1; show write "x" = x; depth = {depth}; yield; x = 0;"#);
    check("assert x == 0;", &main(2), None);
    check("assert x == 0;", &main(0), Some(Claim::Assertion));
}

#[test]
fn each_task_keeps_its_own_variables() {
    let posted = "assert depth == 0; x = 1; depth = 1;";
    check(posted, "depth = depth + 1; depth = depth - 1; yield; assert depth == 0;", None);
    check(posted, "yield; assert depth == 0 && x == 0;", Some(Claim::Assertion));
}

#[test]
fn a_key_that_is_not_evaluated_cannot_overflow() {
    let main = "var m: [int]int; var n: int; havoc m; havoc n;
                if n < 10 && m[n * 1000] > 0 { return; }
                assert n < 100 || m[n] != 7;";
    check("", main, Some(Claim::Assertion));
}
