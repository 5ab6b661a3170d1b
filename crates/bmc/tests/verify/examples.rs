//! One rule of the semantics at a time.

use seqc_bmc::{Verification, verify};
use seqc_ir::{FileId, Span};

use crate::parse;

const HOLDS: Option<&[i128]> = None;
const FAILS: Option<&[i128]> = Some(&[]);

/// Checks the body of `main`, with `int` at 8 bits.
#[track_caller]
fn check(body: &str, expected: Option<&[i128]>) -> Verification {
    let source = format!(
        "var x, y: int; var p, q: bool; var r: index3; var a, b: [int]int; var rows: [int][int]int;
         proc main() {{ {body} }}"
    );
    crate::check(&source, 8, expected)
}

#[test]
fn only_earlier_assumptions_hide_a_failure() {
    check("havoc p; assume p; assert p;", HOLDS);
    check("havoc p; assert p; assume p;", FAILS);
    check("havoc p; if p { assume false; } assert !p;", HOLDS);
}

#[test]
fn records_end_at_the_first_failure() {
    check(
        "havoc x; assume x == 5; record 0, x; if x > 9 { record 0, 1; } else { record 0, 2; }
         assert x < 5; record 0, 3; assert false;",
        Some(&[5, 2]),
    );
}

#[test]
fn records_add_nothing_to_the_formula() {
    let with = |records: &str, expected| {
        let body = format!(
            "havoc a; havoc x; havoc y in 3..=9; havoc r; {records} assume x == 7; assert a[x] != 4;"
        );
        check(&body, expected).size.clauses
    };
    let recorded = with("record 0, y; record 0, r; record 0, a[7];", Some(&[3, 0, 4]));
    assert_eq!(recorded, with("", FAILS));
}

#[test]
fn an_int_that_outgrows_its_bits_cuts_the_execution() {
    check("havoc x; assert x + 1 > x;", HOLDS);
    check("havoc x; y = x + 1 - 1; assert x != 127;", HOLDS);
    check("havoc x; y = -x; assert x != -128;", HOLDS);
    check("havoc x; y = x / -1; assert x != -128;", HOLDS);
    check("x = 170141183460469231731687303715884105727; assert false;", HOLDS);
    check("havoc x in 128..=300; assert false;", HOLDS);
    check("havoc x in 127..=300; record 0, x; assert false;", Some(&[127]));
    check("havoc x; assert x != 127; y = x + 1;", FAILS);
}

#[test]
fn an_operand_that_is_not_evaluated_cuts_nothing() {
    for skipping in ["x < 127 && x + 1 > 0", "x > 0 || x + 1 > 0", "(x > 0 ? 0 : x + 1) > 0"] {
        check(&format!("havoc x; p = {skipping}; assert x != 127;"), FAILS);
    }
}

#[test]
fn int_bits_matter_only_if_something_might_not_fit() {
    assert!(!check("havoc x in 0..=9; havoc r; assert x * x < 100;", HOLDS).int_bits_mattered);
    for body in ["havoc x;", "havoc a;", "havoc x in 0..=200;", "havoc x in 0..=99; y = x + x;"] {
        assert!(check(body, HOLDS).int_bits_mattered, "{body}");
    }
}

#[test]
fn an_index_is_below_its_size_whatever_the_int_bits() {
    let source = |claim| {
        format!(
            "var i: index1000; var m: [int]index1000;
             proc main() {{ havoc i; havoc m; assert {claim}; }}"
        )
    };
    crate::check(&source("i <= 999 && m[1] <= 999"), 2, HOLDS);
    crate::check(&source("i < 999 || m[1] < 999"), 2, FAILS);
}

#[test]
fn equal_maps_agree_at_earlier_later_and_unused_keys() {
    check("havoc a; havoc b; havoc x; y = a[x]; assume a == b; assert b[x] == y;", HOLDS);
    check("havoc a; havoc b; assume a == b; havoc x; assert a[x] == b[x];", HOLDS);
    check("havoc a; havoc b; havoc x; assume a[x := 1] == b; assert a[5] == b[5];", FAILS);
    check("havoc x; assume fill<int>(0)[x := 1] == fill<int>(1); assert false;", HOLDS);
    check("havoc a; assume a == fill<int>(0); assume a == fill<int>(1); assert false;", HOLDS);
    check("havoc a; havoc p; assume p || a == fill<int>(0); assert a[1] == 0;", FAILS);
}

#[test]
fn an_equality_reaches_the_maps_that_a_side_was_made_from() {
    check(
        "havoc a; havoc b; havoc p; x = a[1]; y = b[2]; if p { a = b; }
         assume a == fill<int>(0); assert (p ? y : x) == 0;",
        HOLDS,
    );
    check(
        "havoc a; havoc rows; x = a[1]; rows[0] = a;
         assume rows == fill<int>(fill<int>(0)); assert x == 0;",
        HOLDS,
    );
}

#[test]
fn a_label_keeps_only_what_all_its_paths_know() {
    check("havoc p; havoc q; if p { if q { goto end; } goto end; } end: assert p;", FAILS);
}

#[test]
fn a_key_that_only_a_record_reads_follows_an_equality() {
    check("havoc a; assume a == fill<int>(7); record 0, a[3]; assert false;", Some(&[7]));
}

#[test]
fn stores_can_cover_a_whole_key_type() {
    let source = |stores: u32| {
        format!(
            "var m: [u9]bool; var k: u9;
             proc main() {{
               var i: int;
               m = fill<u9>(false); k = 0; i = 0;
               while i < {stores} proven 512 {{ m[k] = true; k = k + 1; i = i + 1; }}
               assume m == fill<u9>(true);
               assert false;
             }}"
        )
    };
    crate::check(&source(511), 32, HOLDS);
    crate::check(&source(512), 32, FAILS);
}

#[test]
fn a_huge_arbitrary_map_costs_only_the_cells_that_are_read() {
    let source = "var m: [u8][u8][u8][u8]int; var k: u8;
                  proc main() { havoc m; havoc k; assume k == 1; assert m[k][k][k][k] == m[1][1][1][1]; }";
    assert!(crate::check(source, 32, HOLDS).size.clauses < 1000);
}

#[test]
fn what_a_path_has_learnt_needs_no_solver() {
    for body in [
        "havoc p; if p { assert p; }",
        "havoc p; if p { return; } assert !p;",
        "havoc p; havoc q; assume p && q; assert q;",
        "havoc x; if x == 3 { assert x * x == 9; }",
        "havoc p; x = 0; if p { x = x + 1; } if p { x = x - 1; } assert x == 0;",
        "havoc p; havoc q; x = 0; if p { if q { x = 5; return; } } assert x == 0;",
    ] {
        assert_eq!(check(body, HOLDS).size.clauses, 0, "{body}");
    }
}

#[test]
fn a_quantifier_is_refused_at_its_statement() {
    let mut program = parse("proc main() { assume (forall k: int :: k == k); }");
    let span = Span::new(FileId(0), 3..9);
    program.procs[0].body[0].span = Some(span);
    let diagnostic = verify(&program, 32, &|| false).unwrap_err();
    assert_eq!(diagnostic.labels[0].0, span);
    assert!(diagnostic.help.unwrap().contains("--verifier boogie"));
}

#[test]
fn int_bits_out_of_range_are_refused() {
    let program = parse("proc main() {}");
    assert!([0, 1, 65].into_iter().all(|bits| verify(&program, bits, &|| false).is_err()));
}
