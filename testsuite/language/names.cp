// Names that C or Boogie reserve, or that look like generated ones, are names like any other.
//
// expect: => no bug
// expect: --entry switch => assert at 33

var struct, char, NULL, errno, __CPROVER_assume, nondet_int: int := 1
var havoc, axiom, modifies, async, real, bv8, RNE: int := 2
var seqc_round, seqc_running, seqc_stopped, g_x, l_x: int := 3
var x, x', x$, x_, $x: int := 4
var lock, atomic, task: int := 5

proc printf(var unsigned, procedure: int): (returns: int) begin
  var x: int := unsigned + procedure
  goto default;
  default: yield;
  returns := x
end

proc seqc_switch() begin x', x$, x_, $x := 5, 6, 7, 8; seqc_round := 9 end

proc main() begin
  var break: int
  post seqc_switch();
  call break := printf(struct + char + NULL + errno + __CPROVER_assume + nondet_int, lock);
  assert break = 11 & havoc + axiom + modifies + async + real + bv8 + RNE = 14;
  assert seqc_running + seqc_stopped + g_x + l_x = 12 & atomic = task & x = 4;
  assert x' = 4 | (x', x$, x_, $x, seqc_round) = (5, 6, 7, 8, 9)
end

proc switch() begin
  post seqc_switch();
  yield;
  assert x' = x$
end
