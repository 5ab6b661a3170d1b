// Peterson's mutual exclusion with its two writes swapped. A task can offer the turn, be overtaken
// while its flag is still down, and then find that the other has offered the turn back.
//
// expect: --preempt --rounds 2 --delays 2 => assert at 18
// expect: --preempt --rounds 1 --delays 0 --property assert --contexts 3 --pending 1 => bounded
// expect: --cooperative => no bug

var wants: [int(0..1)] bool
var turn: int(0..1) := 0
var inside: int := 0

proc contender(const me: int(0..1)) begin
  turn := 1 - me;
  wants[me] := true;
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
