//! What the output looks like, and what is refused.

use seqc_backend_c::emit;

use crate::tools::{Input, check_compiles};

/// The source, and its C or the diagnostic.
fn show(source: &str, int_bits: u8) -> String {
    let input = Input::new(source);
    let output = match input.emit(int_bits) {
        Ok(code) => {
            check_compiles(&code);
            code
        }
        Err(error) => {
            let at = input.sources.text(error.labels[0].0);
            format!("error: {}\nat: {at}\nhelp: {}", error.message, error.help.unwrap())
        }
    };
    format!("{}\n\n{output}", source.trim())
}

#[test]
fn statements() {
    let source = "
max_active 2;
var x, unused: int;
generated var round: index3;
proc never() { }
proc forever() { call forever(); }
proc split(n: int) -> (half: int, odd: bool) { half = n / 2; odd = n % 2 == 1; }
proc low(byte: u8) -> (nibble: u4) { nibble = cast<u4>(byte * 3 >> 1); }
proc main() {
  var i, half: int; var odd, set: bool; var nibble: u4;
  havoc x in 0..=9; havoc round; set = x == x;
  call half, odd = split(x + 1);
  call nibble = low(7);
  i = 0;
  while i < x proven 9 {
    if odd && i > 2 || !odd == (i < half) { goto next; }
    else if round + 1 == 2 { x = (x - i) * 2; }
    else { record 4, i; }
    next: unreached:
    i = i + 1;
  }
  loop { havoc odd; } while odd proven 1 { call forever(); }
  assert odd ==> x != 0 && x != 1 && x != 2 && x != 3 && x != 4 && x != 5 && x != 6 && x != half, invariant;
}";
    insta::assert_snapshot!(show(source, 32));
}

#[test]
fn small_maps() {
    let source = "
var x, guess: [index2][i2]index3;
proc main() {
  var round: index2;
  havoc guess; havoc round;
  x = fill<index2>(guess[0][1 := 2]);
  x[round][-2] = guess[1][0];
  assume x == guess;
}";
    insta::assert_snapshot!(show(source, 32));
}

#[test]
fn large_maps() {
    let source = "
var x, guess: [index2][int]int;
var edge: [int][int]bool;
var wide: [u64][int]u8;
proc first(m: [int]int) -> (cell: int) { cell = m[0]; }
proc main() {
  var round: index2; var k: int;
  havoc guess; havoc round; havoc wide;
  x = guess;
  edge = fill<int>(fill<int>(false));
  call k = first(x[round]);
  x[round][k] = x[round][k] + 1;
  edge[k][1] = wide[7][k] > 0;
  assume x[0] == guess[1] && edge[1][k];
}";
    insta::assert_snapshot!(show(source, 12));
}

#[test]
fn refusals() {
    let sources = [
        "proc main() { assume (forall k: int :: k == k); }",
        "var m: [int][int]int; proc main() { havoc m; m[0] = m[1]; }",
        "var m: [int][int]int; proc main() { havoc m; assume m[0] == m[1]; }",
        "var m: [int][int]int; var row: [int]int; proc main() { havoc row; m = fill<int>(row); }",
        "proc main() { assume fill<u16>(0) == fill<u16>(1); }",
    ];
    insta::assert_snapshot!(sources.map(|source| show(source, 32)).join("\n\n\n"));
}

#[test]
fn no_name_or_comment_escapes() {
    let source = "
        generated var t, t_2: int; var int, main, m_0: int; var m: [index2][int]int;
        generated proc t() { generated var t_3: int; var m: [int]u8; havoc m; t_3 = (t + t_2) + (int + main); }
        proc nondet_int() { var m: [int]bool; havoc m; goto default; default: }
        proc main() { havoc m; m_0 = 0; call t(); call nondet_int(); }";
    let mut input = Input::new(source);
    input.sources = Default::default();
    input.sources.add("a\n#error \\", source);
    let header = ["\n#error ??/".to_owned(), "\\".to_owned()];
    check_compiles(&emit(&input.program, &input.sources, &header, 32).unwrap());
}
