// It is a deadlock when some task is unfinished and every unfinished task is blocked.
//
// expect: --entry nobody_signals => deadlock at 12
// expect: --entry nobody_signals --property assert => no bug
// expect: --entry somebody_signals => no bug
// expect: --entry locks_twice => deadlock at 20
// expect: --entry holder_has_ended => deadlock at 23

var ready: bool := false
var m: mutex

proc wait() begin await ready end
proc signal() begin ready := true end

proc nobody_signals() begin post wait() end
proc somebody_signals() begin post wait(); post signal() end

proc locks_twice() begin
  lock m;
  lock m
end

proc take() begin lock m end
proc holder_has_ended() begin post take(); post take() end
