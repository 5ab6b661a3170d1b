// A new task cannot start before its parent's next switch point, and goes on after `main` has ended.
//
// expect: --entry at_once => no bug
// expect: --entry after_the_end --rounds 1 --delays 0 => assert at 8

var x: int := 0

proc watch() begin assert x = 0 end

proc at_once() begin x := 1; post watch(); x := 0 end
proc after_the_end() begin post watch(); x := 1 end
