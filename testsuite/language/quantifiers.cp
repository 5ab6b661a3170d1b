// An assumed quantifier needs Boogie. The others refuse it, at its line.
//
// expect on boogie: --entry kept => no bug
// expect on boogie: --entry spoiled => assert at 26
// expect on builtin, cbmc: --entry spoiled => error at 10

var m: [int] int

proc start() begin
  assume (forall i: int :: m[i] >= 0)
end

proc add(const n: int) begin m[3] := m[3] + n end

proc kept() begin
  call start();
  post add(1);
  yield;
  assert (forall i: int :: m[i] >= 0)
end

proc spoiled() begin
  call start();
  post add(-1);
  yield;
  assert m[3] >= 0
end
