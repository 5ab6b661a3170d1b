// The count of fork-join.cp, where only the root joins its task. A deeper task may still be pending
// when the total is read.
//
// expect: --unwind 3 => assert at 22
// expect: --unwind 2 => bounded

var leaves: u8 := 0

proc count(const height: u8) begin
  var left: task
  if height = 0 then
    leaves := leaves + 1
  else
    post left := count(height - 1);
    call count(height - 1);
    if height = 2 then join left fi
  fi
end

proc main() begin
  call count(2);
  assert leaves = 4
end
