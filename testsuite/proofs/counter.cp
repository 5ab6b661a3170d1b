// Any number of tasks move money between two accounts, under one mutex.

var m: mutex
var checking: int := 100 guarded_by m
var savings: int := 0 guarded_by m

invariant !held(m) => checking + savings = 100

proc save(const amount: int)
  requires amount > 0
begin
  var seen: int
  lock m;
  seen := checking;
  yield;
  checking := seen - amount;
  yield;
  savings := savings + amount;
  assert checking + savings = 100;
  unlock m
end

proc main() begin
  var next: int := 1
  while * invariant next > 0 do
    post save(next);
    next := next + 1
  done
end
