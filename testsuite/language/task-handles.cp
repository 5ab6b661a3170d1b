// `self` is the handle that `post` gave, and handles of different tasks differ.
//
// expect: --rounds 3 --delays 3 => no bug
// expect: --entry last_writer => assert at 24

var last: task
var signed: [task] bool

proc sign() begin last := self; signed[self] := true end

proc main() begin
  var a, b: task
  post a := sign();
  post b := sign();
  join a;
  assert a != b & a != self & signed[a] & (last = a | last = b)
end

proc last_writer() begin
  var a: task
  post a := sign();
  post sign();
  join a;
  assert last = a
end
