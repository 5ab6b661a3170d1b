// Other tasks see a write, even if the writer's next step outgrows --int-bits.
//
// expect: --preempt --rounds 1 => assert at 8

var x: int := 0

proc reader() begin
  assert x = 0
end

proc main() begin
  var large: int := 2000000000
  post reader();
  x := 1;
  large := large + large;
  assert large > 0
end
