//! What is particular to reports of a lasso. `testsuite/endless` has the verdicts.

use std::fs;

use crate::expectation::testsuite;
use crate::sandbox::{BUG, OK, Sandbox, UNKNOWN};

const CHECK: &str = "check in.cp --property nontermination";

fn back_off() -> Sandbox {
    Sandbox::with(fs::read(testsuite().join("../examples/back_off.cp")).unwrap())
}

#[test]
fn the_trace_shows_stem_and_cycle_apart() {
    insta::assert_snapshot!(back_off().seqc(&format!("{CHECK} --scheme lazy")));
}

#[test]
fn replay_confirms_repetition_and_fairness() {
    let spinner = "var flag: bool := false var n: int := 0
        proc other() begin await flag end
        proc main() begin post other(); while true do n := 0; yield done end";
    let sandbox = Sandbox::with(spinner);
    let found = sandbox.seqc(&format!("{CHECK} --scheme lazy --format json")).exits(BUG);
    assert_eq!(found.json()["blocked"][0]["task"], "other#1");
    assert!(found.json()["cycle"].as_u64().unwrap() > 0);
    sandbox.write("result.json", &found.stdout);
    sandbox.seqc("replay result.json").exits(BUG);

    for (from, to) in [("n := 0;", "n := n + 1;"), ("bool := false", "bool := true")] {
        sandbox.write("in.cp", spinner.replace(from, to));
        sandbox.seqc("replay result.json").exits(UNKNOWN);
    }
}

#[test]
fn beside_other_properties_it_takes_a_second_run() {
    let found = back_off().seqc("check in.cp --property assert,nontermination --format json");
    assert_eq!(found.exits(BUG).json()["property"], "nontermination");

    let sandbox = Sandbox::with(
        "proc main() begin var i: int := 0 while i < 3 do i := i + 1 done; assert i = 3 end",
    );
    let result = sandbox.seqc("check in.cp --property all --format json").exits(OK).json();
    assert_eq!((&result["verdict"], &result["also"]["verdict"]), (&"safe".into(), &"safe".into()));
    let translated = sandbox.seqc("translate in.cp --property all").exits(OK);
    assert!(translated.stderr.contains("needs a translation of its own"), "{translated}");
}

#[test]
fn an_atomic_block_that_never_ends_is_not_safe() {
    let sandbox = Sandbox::with("proc main() begin atomic begin while true do skip done end end");
    for command in ["explore", "check"] {
        let run = sandbox
            .seqc(&format!("{command} in.cp --property nontermination --timeout 2 --format json"));
        assert_ne!(run.json()["verdict"], "safe");
    }
}
