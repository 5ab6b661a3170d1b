// Tuples are values. An assignment evaluates everything before it stores anything.
//
// expect: => no bug
// expect: --entry torn => assert at 29

type pair = (int, bool)
var shared: pair := (1, true)

func flipped(p: pair): bool = p = (2, false)

proc flip() begin shared := (2, false) end

proc main() begin
  var a, b: int
  var flag: bool
  post flip();
  yield;
  a, flag := shared;
  assert flag = (a = 1) & flag != flipped(shared);
  b := 7;
  a, b := b, a;
  assert a = 7 & b < 3
end

proc torn() begin
  var before: pair := shared
  post flip();
  yield;
  assert shared = before
end
