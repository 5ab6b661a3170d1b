// Dekker's mutual exclusion. While both tasks want to enter, the one whose turn it is not lowers its
// flag until the other has been in and has passed the turn on.
//
// expect: --preempt --rounds 3 --delays 3 --unwind 2 => no bug

var wants: [bool] bool
var turn: bool
var inside: u8 := 0

proc contender(const me: bool) begin
  wants[me] := true;
  while wants[!me] do
    if turn != me then
      wants[me] := false;
      await turn = me;
      wants[me] := true
    fi
  done;

  atomic begin inside := inside + 1 end;
  assert inside = 1;
  atomic begin inside := inside - 1 end;

  turn := !me;
  wants[me] := false
end

proc main() begin
  wants[false], wants[true] := false, false;
  post contender(false);
  post contender(true)
end
