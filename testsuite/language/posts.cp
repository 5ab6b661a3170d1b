// Tasks come from loops, from other tasks and from recursion. In one round they run in task order:
// a task, then each child with all its descendants.
//
// expect: --entry from_loop --rounds 1 --delays 0 --pending 3 => assert at 14
// expect: --entry from_task --rounds 1 --delays 0 => assert at 14
// expect: --entry from_recursion --unwind 3 --rounds 1 --delays 0 => assert at 14
// expect: --entry backwards --rounds 1 --delays 1 --contexts 3 => bounded
// expect: --entry backwards --rounds 2 --delays 2 --pending 3 => assert at 14

var digits: i16 := 0

proc append(const digit: i16) begin
  digits := 10 * digits + digit;
  assert digits != 123
end

proc from_loop() begin
  var i: i16 := 1
  while i <= 3 do post append(i); i := i + 1 done
end

proc parent() begin post append(2); call append(1) end
proc from_task() begin post parent(); post append(3) end

proc chain(const i: i16) begin
  if i < 3 then post chain(i + 1) fi;
  call append(i)
end
proc from_recursion() begin post chain(1) end

proc backwards() begin post append(2); post append(3); post append(1) end
