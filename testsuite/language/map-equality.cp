// Maps are equal when all their cells are.
//
// expect on builtin, cbmc, boogie: --entry restored => no bug
// expect: --entry changed => assert at 22

var m: [int] bool

proc toggle() begin m[7] := !m[7] end

proc restored() begin
  var before: [int] bool := m
  call toggle();
  assert m != before;
  call toggle();
  assert m = before
end

proc changed() begin
  var before: [int] bool := m
  post toggle();
  yield;
  assert m = before
end
