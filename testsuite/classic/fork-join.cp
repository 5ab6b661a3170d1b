// Counts the leaves of a binary tree. Each node forks a task for its left half, does the right half
// itself, and joins the task before it returns.
//
// expect: --unwind 3 --rounds 3 --delays 2 --contexts 7 --pending - => no bug

var leaves: u8 := 0

proc count(const height: u8) begin
  var left: task
  if height = 0 then
    leaves := leaves + 1
  else
    post left := count(height - 1);
    call count(height - 1);
    join left
  fi
end

proc main() begin
  call count(2);
  assert leaves = 4
end
