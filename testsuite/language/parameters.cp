// Arguments are passed by value, at the call or the post. Locals and results survive a switch point,
// and a result that is never set is arbitrary.
//
// expect: => no bug
// expect: --entry unset_result => assert at 32

var x: int := 1

proc divide(var n: int, const d: int): (int, rest: int) begin
  rest := n % d;
  n := n / d;
  yield;
  return n, rest
end

proc expect_one(const value: int) begin assert value = 1 end

proc main() begin
  var n: int := 17
  var q, r: int
  post expect_one(x);
  x := 2;
  call q, r := divide(n, 5);
  assert n = 17 & q = 3 & r = 2
end

proc nothing(): bool begin skip end

proc unset_result() begin
  var b: bool
  call b := nothing();
  assert b
end
