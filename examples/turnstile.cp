// Any number of visitors pass a turnstile that is meant to let in two at a time. It takes three to break it.
//
//   seqc check examples/turnstile.cp --scheme lazy-param

var inside: int := 0

proc visitor() begin
  await inside < 2;
  yield;
  inside := inside + 1;
  assert inside <= 2;
  yield;
  inside := inside - 1
end

proc main() begin
  while * do post visitor() done
end
