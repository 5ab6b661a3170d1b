// --unwind-loop overrides --unwind for one loop, upwards or downwards.
//
// expect: --unwind 1 --unwind-loop unwind-one-loop.cp:10=4 => assert at 12
// expect: --unwind 1 --unwind-loop unwind-one-loop.cp:10=3 => bounded
// expect: --unwind 4 --unwind-loop unwind-one-loop.cp:10=3 => bounded

var a, b: u8 := 0

proc main() begin
  while * do a := a + 1 done;
  while * do b := b + 1 done;
  assert a < 4 | b < 1
end
