// Contracts and loop invariants are asserted. A failure is reported at the clause.
//
// expect: --entry kept => no bug
// expect: --entry bad_argument => assert at 12
// expect: --entry disturbed => assert at 13
// expect: --entry disturbed --property deadlock => no bug
// expect: --entry overshoot => assert at 27

var x: int := 0

proc add(const n: int): (sum: int)
  requires n > 0
  ensures sum = old(x) + n
begin
  yield;
  x := x + n;
  sum := x
end

proc kept() begin call add(1); call add(2) end
proc bad_argument() begin call add(0) end
proc disturbed() begin post add(1); post add(2) end

proc overshoot() begin
  var i: int := 0
  while i < 3
    invariant i <= 3
  do i := i + 2 done
end
