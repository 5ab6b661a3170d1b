// A loop with a constant number of trips runs in full, unless --unwind is given.
//
// expect: => assert at 13
// expect: --unwind 12 => assert at 13
// expect: --unwind 11 => bounded

const trips: int = 12
var sum: int := 0

proc main() begin
  var i: int := 0
  while i < trips do i := i + 1; sum := sum + i done;
  assert sum != 78
end
