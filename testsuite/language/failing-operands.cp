// A run-time error in the operand of a wait is an error, not a wait for something else.
//
// expect: --entry mutexes => runtime at 15
// expect: --entry tasks => runtime at 20
// expect: --entry mutexes --property runtime => runtime at 15

var locks: [int] mutex
var workers: [int(0..1)] task

proc mutexes() begin
  var zero: int := 0
  lock locks[0];
  // Were the key taken to be 0,
  // this would block for ever.
  lock locks[1 / zero]
end

proc tasks() begin
  var i: int := 2
  join workers[i]
end
