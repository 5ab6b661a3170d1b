// A global invariant must hold whenever a task stops running, and need not in between.
//
// expect: --entry in_one_segment => no bug
// expect: --entry across_a_yield => assert at 9

var here: int := 5
var there: int := 0

invariant here + there = 5

proc move() begin here := here - 1; there := there + 1 end
proc move_slowly() begin here := here - 1; yield; there := there + 1 end

proc in_one_segment() begin post move(); post move() end
proc across_a_yield() begin post move(); post move_slowly() end
