// A task spins on a flag. That goes on for ever only if nobody who can run would set it.
//
// expect: --property nontermination --unwind 2 --entry nobody_sets => nontermination at 15
// expect: --property nontermination --unwind 2 --entry setter_can_run => no bug
// expect: --property nontermination --unwind 2 --entry setter_is_blocked => nontermination at 15
// expect: --property nontermination --unwind 2 --entry setter_is_enabled_now_and_then => no bug
// expect: --property nontermination --unwind 2 --entry counts_up => bounded
// expect: --property nontermination --unwind 2 --entry deadlocks => no bug

var flag, gate: bool := false
var count: int := 0
var m: mutex

proc spinner() begin
  while !flag do
    yield
  done
end

proc setter() begin flag := true end
proc gated_setter() begin await gate; flag := true end

proc nobody_sets() begin post spinner() end
proc setter_can_run() begin post spinner(); post setter() end
proc setter_is_blocked() begin post spinner(); post gated_setter() end

proc setter_is_enabled_now_and_then() begin
  post gated_setter();
  while !flag do gate := true; yield; gate := false; yield done;
  gate := true
end

// No state repeats, so there is no lasso, and no proof either.
proc counts_up() begin while count >= 0 do count := count + 1; yield done end

proc deadlocks() begin lock m; lock m end
