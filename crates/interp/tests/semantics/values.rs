//! Arbitrary values, maps and quantifiers.

use crate::support::{check, check_main};

const UNDECIDED: &str = "incomplete: a quantifier or a comparison of maps cannot be decided";

#[test]
fn a_value_that_is_never_read_is_never_chosen() {
    check_main("var t: int; havoc t; t = 1; assert t == 1;", "exhausted");
    check_main("var t: int; havoc t; assert true || t == 1;", "exhausted");
    check(
        "proc any() -> (r: int) { havoc r; } proc main() { var t: int; call t = any(); }",
        "exhausted",
    );
}

#[test]
fn small_domains_are_tried_in_full() {
    check_main("var b: u8; havoc b; assert b * b != 33;", "Assertion: assert b * b != 33");
    check_main("var b: u8; havoc b; assert b * b != 2;", "exhausted");
    check_main("var n: int; havoc n in 1..=256; assert 0 < n && n <= 256;", "exhausted");
}

#[test]
fn large_domains_are_sampled() {
    let sampled = "incomplete: only some values of `n` were tried";
    check_main("var n: int; havoc n in 1..=257; assert 0 < n && n <= 257;", sampled);
    check_main("var n: int; havoc n; assert n - 1 != 7000;", "Assertion: assert n - 1 != 7000");
    check_main("var n: u32; havoc n; assert n + 1 != 0;", "Assertion: assert n + 1 != 0");
    check_main("var n: task; havoc n; assert n != self;", "Assertion: assert n != self");
    check_main("var n: task; havoc n; assert n == self || n == none;", sampled);
}

#[test]
fn an_integer_never_wraps() {
    check_main(
        "var n: int; n = 2; while true { n = n * n; assert n > 0; }",
        "incomplete: an integer outgrows 128 bits",
    );
}

#[test]
fn maps_are_values() {
    check_main(
        "var a, b: [int][int]int; a[1][2] = 3; b = a; b[1][2] = 4;
         assert a[1][2] == 3 && b[1][2] == 4 && a[1][0] == 0 && a[1][2 := 5][2] == 5;",
        "exhausted",
    );
}

#[test]
fn copies_of_an_arbitrary_map_share_its_cells() {
    let maps = "var a, b: [int][int]bool; var row: [int]bool; havoc a; b = a; row = a[1];";
    check_main(&format!("{maps} assert a[1][2] == b[1][2] && row[2] == a[1][2];"), "exhausted");
    check_main(&format!("{maps} a[1][2] = true; assert b[1][2];"), "Assertion: assert b[1][2]");
    check_main(
        &format!("{maps} havoc a; assert a[1][2] == row[2];"),
        "Assertion: assert a[1][2] == row[2]",
    );
}

#[test]
fn states_repeat_though_maps_are_made_anew() {
    check_main(
        "var a, b: [int]bool; while true { b = a; havoc a; assume a[0] != b[0]; yield; }",
        "exhausted",
    );
}

/// Whether `cond` is found to hold after `before`; `None` if it is undecidable.
#[track_caller]
fn check_truth(before: &str, cond: &str, truth: Option<bool>) {
    let body = format!(
        "var a, b: [int]int; var p, q: [bool]bool; var held: [task]bool; var n: int;
         {before} assume {cond}; assert false;"
    );
    let finding = |holds| if holds { "Assertion: assert false" } else { "exhausted" };
    check_main(&body, truth.map_or(UNDECIDED, finding));
}

#[test]
fn quantifiers_over_few_values_are_enumerated() {
    check_truth("", "(forall x: u8, y: bool :: y || x - x == 0)", Some(true));
    check_truth("", "(forall x: u8 :: x * x != 33)", Some(false));
    let filled = "n = 3; a[0] = 1; a[1] = 1; a[2] = 1;";
    check_truth(filled, "(forall i: int :: 0 <= i && i < n ==> a[i] == 1)", Some(true));
    check_truth(filled, "(forall i: int :: 0 <= i && i <= n ==> a[i] == 1)", Some(false));
    check_truth(filled, "(forall i: int :: i < -1 || i >= n || a[i] == 1)", Some(false));
    check_truth(filled, "!(forall i: int :: !(i > 0 && n > i && a[i] == 0))", Some(false));
    check_truth(
        filled,
        "(forall i: int, j: int :: 0 <= i && i < n && i < j && j < n ==> a[i] == a[j])",
        Some(true),
    );
}

#[test]
fn quantifiers_over_keys_are_decided_by_the_known_ones() {
    check_truth("a[70] = 1;", "(forall i: int :: a[i] >= 0)", Some(true));
    check_truth("a[70] = 1;", "(forall i: int :: a[i] == 0)", Some(false));
    check_truth(
        "held[self] = true; held[none] = true;",
        "(forall t: task :: held[t])",
        Some(false),
    );
    check_truth("", "(forall i: int :: a[7 * 9 := 1][i] == 0)", None);
}

#[test]
fn other_quantifiers_can_only_be_refuted() {
    check_truth("n = 500;", "(forall i: int :: i != n)", Some(false));
    check_truth("havoc a; a[9] = 1;", "(forall i: int :: a[i] == 0)", Some(false));
    check_truth("", "(forall i: int :: i * i >= 0)", None);
    check_truth("havoc p;", "(forall i: bool :: p[i])", None);
    check_truth("", "(forall i: int :: i * i >= 0) && n == 1", Some(false));
    check_truth("", "(forall i: int :: i * i >= 0) || n == 0", Some(true));
    check_main("assert !(forall i: int :: i * i >= 0);", UNDECIDED);
}

#[test]
fn maps_are_compared_where_that_is_possible() {
    check_truth("a[1] = 1; b[1] = 1; b[2] = 0;", "a == b", Some(true));
    check_truth("a[1] = 1;", "a == b", Some(false));
    check_truth("b = fill<int>(1);", "a == b", Some(false));
    check_truth("p[false] = true; p[true] = true; q = fill<bool>(true);", "p == q", Some(true));
    check_truth("havoc p; q = p; q[true] = p[true];", "p == q", Some(true));
    check_truth("havoc p; q = p; q[true] = !p[true];", "p == q", Some(false));
    check_truth("havoc a; b = a; b[1] = 0;", "a == b", None);
    check_truth("havoc a; havoc b;", "a == b", None);
}
