// Three dining philosophers who all pick up the left fork first. If each gets it, none gets the right.
//
// expect: --rounds 1 --delays 2 --pending 3 => deadlock at 10
// expect: --property assert,runtime => no bug

var forks: [int(0..2)] mutex

proc philosopher(const left, right: int(0..2)) begin
  lock forks[left];
  lock forks[right];
  unlock forks[right];
  unlock forks[left]
end

proc main() begin
  post philosopher(0, 1);
  post philosopher(1, 2);
  post philosopher(2, 0)
end
