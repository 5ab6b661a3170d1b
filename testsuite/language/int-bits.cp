// --int-bits is a bound: an `int` that does not fit cuts the execution, and never wraps.
//
// expect on builtin, cbmc: --entry never_negative --int-bits 8 => bounded
// expect on builtin, cbmc: --entry grows --int-bits 8 => bounded
// expect on builtin, cbmc: --entry grows --int-bits 9 => assert at 19
// expect: --entry grows => assert at 19
// expect on builtin, cbmc: --entry huge => bounded
// expect on builtin, cbmc: --entry huge --int-bits 64 => assert at 24
// expect on explore, boogie: --entry huge => assert at 24

proc never_negative() begin
  var x: int
  assume x > 0;
  assert x + 1 > 0 & x * x > 0
end

proc grows() begin
  var x: int(100..101)
  assert x + x < 100
end

proc huge() begin
  var x: int(2147483646..2147483647)
  assert x + 2 < 0
end
