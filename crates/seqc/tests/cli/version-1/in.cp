var total: int := 0
var weights: [int] int

proc add(const key: int) begin
  total := total + weights[key]
end

proc main() begin
  var key: int
  assume key = 41 & weights[key] = -5;
  post add(key);
  yield;
  assert total >= 0
end
