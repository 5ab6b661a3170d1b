// Two tasks each add one to a counter, and one of the additions can be lost.

var counter: int := 0

proc increment() begin
  var seen: int
  seen := counter;
  yield;
  counter := seen + 1
end

proc main() begin
  var a, b: task
  post a := increment();
  post b := increment();
  join a;
  join b;
  assert counter = 2
end
