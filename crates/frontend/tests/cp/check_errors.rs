//! Errors in programs that parse.

use crate::check;

#[test]
fn names() {
    let uses = "
var counter: int
var broken: integer
const N: int = 1
func f(x: int): int = x
proc p(const c: int): int begin c := 1; N := 2; dead N end
proc main() begin
  countr := 1; countr := 2; broken := broken + 1;
  counter := p(1); call f(1); counter := counter(1); post q();
  assert True;
  goto nowhere;
  atomic begin inside: skip end;
  goto inside
end";
    let duplicates = "
var x, x: int
type t type t
func f(a: int, a: int): bool = (forall i: int, i: int :: true)
proc p(var a: int): (r: int) begin var a, r: int l: l: skip end
proc p() begin skip end
proc Main() begin skip end";
    let cycles = "
type a = [int] b type b = (a, int)
const c: int = d + 1 const d: int = c
func f(x: int): int = g(x) func g(x: int): int = f(x)
var v: int := v
proc main() begin var x: a assert c = f(v) end";
    check("errors_in_names", &[uses, duplicates, cycles]);
}

#[test]
fn types() {
    let expressions = "
type id
var x: int var b: bool var u: u8 var who: id var m: [int, bool] int var t: task
proc main() begin
  x := b; u := 256; u := x; x := u + x; who := 0;
  if x then b := b + 1 fi;
  assert who < who; assert t = 0;
  x := m[1]; x := m[1, 2]; x := x[0]; x := m[1, true][2];
  x, b := 1; x := 1, 2;
  join x; lock x
end";
    let calls = "
func f(x: int): bool = x
func g(x: int): int = x
proc none() begin return 1 end
proc two(var a: int): (int, bool) begin return 1 end
proc main() begin
  var x: int
  call two(); call x := none(); call x, x := two(1); call x := two(1); call x, x, x := two(1);
  post x := none(); post x, x := none();
  x := g(1, 2); assert f(1)
end";
    let declarations = "
var a: [[int] int] int
func f([int] int): int
var empty: int(3..1)
var open: int(0..n)
const n: int
proc main() begin assume (forall m: [int] int :: true) end";
    check("errors_in_types", &[expressions, calls, declarations]);
}

#[test]
fn restrictions() {
    let mutexes = "
var a, b: mutex
var all: [int] mutex
var set: mutex := a
proc p(var m: mutex): mutex begin skip end
proc main() begin a := b; assert all[0] = all[1]; dead all; lock all; unlock 1 end";
    let places = "
var a, b: [int] int
var small: [int] int(0..1)
var locks: [int] mutex
var t: task := self
func any(): bool = *
proc main() requires old(true) begin
  await *; await a = b; await any(); lock locks[*]; join *;
  assume (forall i: int :: a = b); assume (exists i: int :: i = *);
  assert small = small
end";
    check("errors_in_restrictions", &[mutexes, places]);
}
