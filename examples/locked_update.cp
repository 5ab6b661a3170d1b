// The lost update, repaired: a task holds the mutex from its read to its write.

var counter: int := 0
var guard: mutex

proc increment() begin
  var seen: int
  lock guard;
  seen := counter;
  yield;
  counter := seen + 1;
  unlock guard
end

proc main() begin
  var a, b: task
  post a := increment();
  post b := increment();
  join a;
  join b;
  assert counter = 2
end
