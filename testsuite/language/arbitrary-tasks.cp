// Arbitrary tasks can differ, however few tasks the program posts.
//
// expect on builtin, cbmc, boogie: --rounds 1 => assert at 7

proc main() begin
  var a, b, c: task
  assert a = b | b = c | a = c
end
