// --unwind n lets a procedure be active n times along a chain of calls and posts, and no more.
//
// expect: --entry calls --unwind 3 => assert at 14
// expect: --entry calls --unwind 2 => bounded
// expect: --entry posts --unwind 3 => assert at 20
// expect: --entry posts --unwind 2 => bounded
// expect: --entry ping --unwind 3 => assert at 26
// expect: --entry ping --unwind 2 => bounded

var n: u8 := 0

proc calls() begin
  n := n + 1;
  assert n < 3;
  if * then call calls() fi
end

proc posts() begin
  n := n + 1;
  assert n < 3;
  if * then post posts() fi
end

proc ping() begin
  n := n + 1;
  assert n < 3;
  if * then post pong() fi
end

proc pong() begin call ping() end
