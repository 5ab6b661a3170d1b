// An arbitrary value of a range lies within it, and storing one outside is a run-time error.
//
// expect: --entry within => no bug
// expect on builtin, cbmc, boogie: --entry cell_within => no bug
// expect: --entry reaches_the_end => assert at 15
// expect: --entry overflows => runtime at 18
// expect: --entry overflows --property assert => no bug

var level: int(-1..2)
var levels: [bool] int(1..3)

proc within() begin assert -1 <= level & level <= 2 end
proc cell_within() begin assert 1 <= levels[true] & levels[true] <= 3 end

proc reaches_the_end() begin assert level < 2 end

proc overflows() begin
  level := level + 1;
  assert level <= 2
end
