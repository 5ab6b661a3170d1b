// Three dining philosophers. Each picks up the lower-numbered of its two forks first, so no cycle of
// waiting can close.
//
// expect: => no bug

var forks: [int(0..2)] mutex

proc philosopher(const first, second: int(0..2)) begin
  lock forks[first];
  lock forks[second];
  unlock forks[second];
  unlock forks[first]
end

proc main() begin
  post philosopher(0, 1);
  post philosopher(1, 2);
  post philosopher(0, 2)
end
