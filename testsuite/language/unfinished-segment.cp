// No other task sees the writes of a segment that never reaches its end.
//
// expect: --entry cut => no bug
// expect: --entry spin --unwind 2 => no bug
// expect: --entry yield_then_cut => assert at 11
// expect: --entry cut --preempt => assert at 11
// expect: --entry spin --unwind 2 --preempt => assert at 11

var x: int := 0

proc watch() begin assert x = 0 end

proc cut() begin post watch(); x := 1; assume false end
proc spin() begin post watch(); x := 1; while true do skip done end
proc yield_then_cut() begin post watch(); x := 1; yield; assume false end
