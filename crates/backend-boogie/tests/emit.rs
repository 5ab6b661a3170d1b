//! What the emitted text and the commands look like.

use seqc_backend_boogie::{Dialect, command, emit};
use seqc_ir::text::parse;
use seqc_ir::{Program, Sources};

fn check(name: &str, input: &str) {
    let mut sources = Sources::default();
    sources.add("in\n.ir", input);
    let header = ["scheme: none".to_owned(), "a line\nbreak".to_owned()];
    let output = emit(&parse(input).unwrap(), &sources, &header).unwrap();
    insta::assert_snapshot!(name, format!("{input}\n----\n{output}"), name);
}

/// Checks the numbers in Boogie's `/loopUnroll` and Corral's `/recursionBound`.
fn check_bounds(input: &str, loop_unroll: u32, recursion_bound: u32) {
    let program = parse(input).unwrap();
    let (boogie, corral) =
        (format!("/loopUnroll:{loop_unroll}"), format!("/recursionBound:{recursion_bound}"));
    for (dialect, flag) in
        [(Dialect::Boogie3, &boogie), (Dialect::Boogie2, &boogie), (Dialect::Corral, &corral)]
    {
        let command = command(&program, dialect);
        assert!(command.contains(flag), "{flag} is not in {command:?} for {input}");
    }
}

#[test]
fn statements() {
    check("statements", include_str!("programs/statements.ir"));
}

#[test]
fn maps() {
    check("maps", include_str!("programs/maps.ir"));
}

#[test]
fn expressions() {
    check(
        "expressions",
        "max_active 1;
proc main() {
  var a, b: int; var p, q: bool; var s: i8; var u: u16;
  a = (a - b) - (a - -1) * -(-b) / (a % 2);
  a = (p ? a : b) + (p ? (q ? 1 : 2) : q ? 3 : 4);
  p = (p && (q && p) || !(a < b)) && (p == (a == b));
  p = (p ==> q) ==> p || q ==> !!p;
  s = cast<i8>(u >> 1) / -s >> -128;
  p = cast<u16>(s) < ~u && cast<u8>(s) != 255 && cast<i32>(u) <= 0 && cast<i32>(u) * cast<i32>(u) > 1;
}",
    );
}

#[test]
fn a_concurrent_program_is_refused() {
    let program = parse("max_active 1; proc main() { yield; }").unwrap();
    let error = emit(&program, &Sources::default(), &[]).unwrap_err();
    assert!(error.message.contains("a sequential program has no tasks"), "{error:?}");
}

#[test]
fn loops_in_a_row_have_a_budget_each_and_nested_loops_share_one() {
    check_bounds("max_active 9; proc main() {} proc unused() { while true proven 5 {} }", 1, 1);
    check_bounds("proc main() { while true proven 2 {} while true proven 3 {} }", 4, 4);
    check_bounds("proc main() { while true proven 2 { while true proven 3 {} } }", 9, 4);
    check_bounds("proc main() { loop { while true proven 3 {} } while true proven 2 {} }", 12, 4);
    check_bounds(
        "proc p() { while true proven 3 {} }
         proc main() { while true proven 2 { if true { call p(); call p(); } else { call p(); } } }",
        15,
        4,
    );
}

#[test]
fn recursion_multiplies_only_within_a_loop() {
    check_bounds(
        "max_active 5; proc main() { while true proven 2 {} call main(); call main(); }",
        3,
        5,
    );
    check_bounds(
        "max_active 3; proc main() { while true proven 3 { call p(); } } proc p() { call main(); }",
        3 + 9 + 27 + 1,
        4,
    );
}

#[test]
fn huge_bounds_stop_at_the_largest_that_boogie_reads() {
    let most = i32::MAX as u32;
    check_bounds(
        "max_active 4294967295; proc main() { while true proven 2 { call main(); } }",
        most,
        most,
    );
    check_bounds(
        "proc main() { while true proven 4294967295 { while true proven 4294967295 {} } }",
        most,
        most,
    );
}

#[test]
fn a_theory_is_quoted_with_its_clashing_names_changed() {
    let input = include_str!("programs/theory.bpl");
    let mut sources = Sources::default();
    let file = sources.add("in.bpl", input);
    let compiled = seqc_frontend::compile_boogie(&mut sources, file, None, true);
    let program = Program { setup: None, max_active: Some(1), ..compiled.source.unwrap().program };
    insta::assert_snapshot!("theory", emit(&program, &sources, &[]).unwrap(), "theory");
}
