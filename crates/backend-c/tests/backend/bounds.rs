//! Bugs that need the very last run of a loop, or the deepest call.

use crate::tools::{Input, check, fails};

#[test]
fn the_last_run_of_a_loop() {
    let source = "proc main() {
        var i: int; var more: bool;
        i = 0;
        loop { havoc more; } while more proven 3 { assume i < 3; i = i + 1; }
        record 0, i;
        assert i != 3;
    }";
    check(source, 32, &fails([3]));
}

#[test]
fn loops_that_are_entered_again_and_by_jumps() {
    let source = "proc main() {
        var i, j, k, l, m, n: int;
        i = 0; n = 0; m = 0;
        while i < 3 proven 3 {
            while m < 3 proven 3 { m = m + 1; n = n + 1; }
            i = i + 1; j = 0; k = 0; l = 0; m = 0;
            if i > 0 { goto first; }
            n = 100;
            first: while j < 3 proven 3 { j = j + 1; n = n + 1; }
            while k < 3 proven 3 { k = k + 1; n = n + 1; }
            if i == 0 { n = 100; } else {
                while true proven 3 { l = l + 1; n = n + 1; if l == 3 { goto out; } }
            }
            out:
        }
        record 0, n;
        assert false;
    }";
    check(source, 32, &fails([36]));
}

const RECURSION: &str = "max_active 3;
    proc leaves(depth: int) -> (count: int, deepest: int) {
        count = 1; deepest = depth;
        if depth == 3 { return; }
        call count, deepest = both(depth + 1);
    }
    proc both(depth: int) -> (count: int, deepest: int) {
        var other: int;
        call count, deepest = leaves(depth);
        call other, deepest = leaves(depth);
        count = count + other;
    }
    proc main() {
        var count, deepest: int;
        call count, deepest = leaves(1);
        record 0, count; record 0, deepest;
        // loop
        assert false;
    }";

#[test]
fn the_deepest_call() {
    assert!(Input::new(RECURSION).flags().ends_with(&["--unwind".into(), "3".into()]));
    check(RECURSION, 32, &fails([4, 3]));
}

#[test]
fn a_long_loop_does_not_deepen_recursion() {
    let source = RECURSION.replace("// loop", "while count < 54 proven 50 { count = count + 1; }");
    let flags = Input::new(&source).flags().join(" ");
    assert!(flags.ends_with("--unwind 51 --unwindset p_leaves:3,p_both:3"), "{flags}");
    check(&source, 32, &fails([4, 3]));
}
