// Two polite tasks. Each steps back when it sees the other, so they can do that for ever.
//
//   seqc check examples/back_off.cp --property nontermination

var wants: [bool] bool

proc polite(const me: bool) begin
  wants[me] := true;
  yield;
  while wants[!me] do
    yield;
    wants[me] := false;
    yield;
    wants[me] := true;
    yield
  done;
  wants[me] := false
end

proc main() begin
  wants[false], wants[true] := false, false;
  post polite(false);
  post polite(true)
end
