// A map starts arbitrary in every cell, keeps each cell's value, and is copied like any value.
//
// expect: --entry copies => no bug
// expect: --entry arbitrary => assert at 17
// expect: --entry overwritten => assert at 26

var m: [int] bool
var grid: [int, bool] int

proc copies() begin
  var copy: [int] bool := m
  m[3] := !m[3];
  assert copy[3] != m[3] & copy[4] = m[4] & m[5 := true][5]
end

proc arbitrary() begin
  assert m[-1] = m[1000]
end

proc store(const value: int) begin grid[value - value, true] := value end

proc overwritten() begin
  call store(1);
  post store(2);
  yield;
  assert grid[0, true] = 1
end
