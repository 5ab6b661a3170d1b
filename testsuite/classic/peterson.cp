// Peterson's mutual exclusion for two tasks. Each raises its flag, offers the turn to the other, and
// enters once the other is not interested or has offered the turn back.
//
// expect: --preempt --rounds 3 --delays 3 => no bug

var wants: [int(0..1)] bool
var turn: int(0..1) := 0
var inside: int := 0

proc contender(const me: int(0..1)) begin
  wants[me] := true;
  turn := 1 - me;
  await !wants[1 - me] | turn = me;

  atomic begin inside := inside + 1 end;
  assert inside = 1;
  atomic begin inside := inside - 1 end;

  wants[me] := false
end

proc main() begin
  wants[0], wants[1] := false, false;
  post contender(0);
  post contender(1)
end
