// With --unwind 0 no loop's body runs, but an execution that skips the loop goes on.
//
// expect: --unwind 0 => assert at 8
// expect: --unwind 0 --entry inside => bounded

proc main() begin
  while * do skip done;
  assert false
end

proc inside() begin
  while * do assert false done
end
