//! What each feature becomes.

use seqc_ir::walk;

use crate::{check, compile, outcome};

const EXPRESSIONS: &str = "
var a, b': bool; var $x: int;
var {: shared :} small: i8 := -128
proc main() begin
  assert a => b' => a <=> a | b' & !a;
  assert a implies (not a or ~b' and a iff ¬a ⋁ a ⋀ a);
  assert $x - 1 - 2 * -$x ≤ 0x10 + 7 div -2 & (1 < $x) = a;
  $x := $x / 2 + 1 mod $x + 1 / 0;
  small := 1 + small * (100 + 100);
  assume * < small & a = * & * = *
end";

const GLOBALS: &str = "
var late: int := early + N
const N: int = M * 2
const M: int = 2
const unknown: index
const derived: int = unknown + 1
var early: int := *
type index = int(-1..N - 1)
type id
var who: id
var locks: [id] mutex
invariant late >= early
invariant who = who
proc main() begin
  const twice: int = 2 * N
  var i: int := 0
  while i < twice do i := i + 1 done
end";

const TUPLES: &str = "
type pair = (int, bool)
var t: (pair, u8)
var m: [int, bool] pair
var k: int
proc swap(var p: pair): (bool, int) begin
  var n: int var b: bool
  n, b := p;
  return b, n
end
proc main() begin
  var p: pair
  var q: (bool, int)
  t := ((1, true), 2);
  p := m[k, true];
  m[p] := (k, false);
  m := m[k, false := p];
  call q := swap(p);
  assert m[0, true] != p
end";

const RANGES: &str = "
var r: int(1..3)
var wide: int(0..9)
var m: [int(0..1)] int(1..3)
proc f(var v: int(0..9)): int(0..1) begin return v end
proc main() begin
  wide := r; r := wide; r := 2; r := 4; r := *;
  wide := (wide + 1) % 10;
  m[r] := m[0];
  call r := f(r + 1);
  assume (exists i: int(0..1) :: m[i + 1] / i = 1)
end";

const FUNCS: &str = "
var g, h: int
var m: [int] int
func square(x: int): int = x * x
func hash(int, bool): int(0..7)
func seed(): int
func positive(a: [int] int, n: int): bool = (forall i: int :: a[i] > n)
proc main() begin
  var x: int := square(3)
  x := h + square(g);
  m[h] := m[square(g)];
  assert g != 0 => square(x / g) > hash(seed(), true);
  await square(g) = 4 & positive(m, 1 / g)
end";

const STATEMENTS: &str = "
var g: int
var m: [int] int
proc main() begin
  var i, j: int
  i, j := 0, 1;
  i, m[i], j := j, g, i;
  dead i, g;
  if * then skip else g := 1 fi;
  while * invariant i >= g invariant j > 0 do if i = j then return fi done;
end";

const TASKS: &str = "
var m: mutex
var locks: [task] mutex
var worker: task
proc run(var lock, join: int): int begin
  var own: mutex
  lock own; lock locks[self]; unlock locks[self];
  lock, join := join, lock;
  fence
end
proc main() begin
  var task: task
  post worker := run(1, 2);
  post task := run(3, 4);
  post run(5, 6);
  atomic begin lock(m); await task != worker; unlock m end;
  yield;
  join worker
end";

const CONTRACTS: &str = "
var g: int
var m: [int] int
proc add(var n: int, const i: int): (sum: int)
  requires n > 0
  requires g >= 0
  ensures sum = old(g) + n
  ensures (forall k: int :: k != i => m[k] = old(m[k]))
begin
  n := n + g;
  if i = 0 then return n fi;
  sum := n
end
proc main(var start: int(0..5)) requires start != 2 begin
  call g := add(g, 1);
  post add(start, 0)
end";

const FIRST_VALUES: &str = "
proc main(): (int, bool) begin
  var unused, set, both, one, looped, skipped: int
  var m: [int] int
  set := 1;
  if * then both := 1; one := 1 else both := 2 fi;
  while * do looped := 1 done;
  if * then goto past fi;
  skipped := 1;
  past: m[0] := set + both + one + looped + skipped;
  return 1, true
end
proc sometimes(): int begin if * then return 1 fi end";

const JUMPS: &str = "
var x: int
proc main() begin
  unused: top: x := x + 1;
  if x < 3 then goto top fi;
  atomic begin goto out, inner; inner: x := 0 end;
  out:
end
proc into_branch() begin
  goto b;
  if x = 0 then x := 1 else b: x := 2 fi
end
proc into_loop() begin
  if * then goto l fi;
  while * do x := 1; l: x := 2 done
end";

/// Between them, they use the whole language.
pub const PROGRAMS: [(&str, &str); 10] = [
    ("expressions", EXPRESSIONS),
    ("globals", GLOBALS),
    ("tuples", TUPLES),
    ("ranges", RANGES),
    ("funcs", FUNCS),
    ("statements", STATEMENTS),
    ("tasks", TASKS),
    ("contracts", CONTRACTS),
    ("first_values", FIRST_VALUES),
    ("jumps", JUMPS),
];

#[test]
fn features() {
    PROGRAMS.into_iter().for_each(|(name, source)| check(name, &[source]));
}

#[test]
fn spans_cover_what_the_user_wrote() {
    let (compiled, sources) = compile(
        "proc main() ensures true /* a */ begin var x, y: int // b
           l: x := (*) + y /* c */ ; while x > 0 invariant true do if * then yield fi done
         end",
    );
    let (program, mut texts) = (compiled.source.unwrap().program, Vec::new());
    walk(&program[program.main].body, &mut |stmt| texts.push(sources.text(stmt.span.unwrap())));
    let header = "while x > 0 invariant true do";
    let rest = ["invariant true", "*", "if * then", "yield", "ensures true"];
    assert_eq!(texts, [&["y", "*", "x := (*) + y", header][..], &rest].concat());
}

#[test]
fn the_editor_makes_no_difference() {
    for (_, source) in PROGRAMS {
        let other = source.replace("  ", "\t").replace('\n', " /* né 😀 */ // ∀ \u{200b}\r\n");
        assert_eq!(outcome(&format!("\u{feff}{other}")), outcome(source));
    }
}

#[test]
fn assertions_count_in_any_text_that_can_be_reached() {
    for (source, expected) in [
        ("proc main() begin skip end proc unused() begin assert false end", false),
        ("var x: int proc main() begin x := 1 / x end", false),
        ("proc main() begin return; assert false end", true),
        (
            "proc main() begin if false then post p() fi end proc p() ensures true begin skip end",
            true,
        ),
        ("proc main() begin call p() end proc p() requires true begin skip end", true),
        ("invariant true proc main() begin skip end", true),
    ] {
        assert_eq!(compile(source).0.source.unwrap().has_assertions, expected, "{source}");
    }
}
