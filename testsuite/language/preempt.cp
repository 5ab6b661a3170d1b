// Under --preempt even one assignment can be interrupted between its read and its write.
//
// expect: --rounds 3 --delays 3 => no bug
// expect: --rounds 3 --delays 3 --preempt => assert at 15

var x: int := 0

proc increment() begin x := x + 1 end

proc main() begin
  var other: task
  post other := increment();
  x := x + 1;
  join other;
  assert x = 2
end
