// Dekker's mutual exclusion with `if` for `while`: the task whose turn it is walks in without waiting
// for the other's flag to go down.
//
// expect: --preempt => assert at 21

var wants: [bool] bool
var turn: bool
var inside: u8 := 0

proc contender(const me: bool) begin
  wants[me] := true;
  if wants[!me] then
    if turn != me then
      wants[me] := false;
      await turn = me;
      wants[me] := true
    fi
  fi;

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
