// --unwind n lets a loop's body run n times on each entry, and no more.
//
// expect: --entry single --unwind 3 => assert at 14
// expect: --entry single --unwind 2 => bounded
// expect: --entry nested --unwind 3 => assert at 21
// expect: --entry nested --unwind 2 => bounded
// expect: --entry by_goto --unwind 3 => assert at 27
// expect: --entry by_goto --unwind 2 => bounded

var n: u8 := 0

proc single() begin
  while * do n := n + 1; yield done;
  assert n < 3
end

proc nested() begin
  while * do
    while * do n := n + 1 done
  done;
  assert n < 9
end

proc by_goto() begin
  again: n := n + 1;
  goto again, out;
  out: assert n < 3
end
