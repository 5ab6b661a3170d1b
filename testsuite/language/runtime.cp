// Run-time errors are bugs. With the property off, they cut the execution.
//
// expect: --entry zero_divisor => runtime at 18
// expect: --entry zero_divisor --property assert => no bug
// expect: --entry foreign_unlock => runtime at 23
// expect: --entry foreign_unlock --property assert => no bug
// expect: --entry short_circuit => no bug

var d: int := 1
var m: mutex

proc clear() begin d := 0 end

proc zero_divisor() begin
  var q: int
  post clear();
  yield;
  q := 6 / d;
  assert d != 0
end

proc release() begin
  unlock m;
  assert false
end

proc foreign_unlock() begin lock m; post release() end

proc short_circuit() begin
  post clear();
  yield;
  assert d = 0 | 6 / d = 6
end
