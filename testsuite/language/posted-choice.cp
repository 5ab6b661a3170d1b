// A task and its child agree on a value that the task chose, though it is in no global until later.
//
// expect: --entry agree --rounds 3 --delays 3 --contexts 5 => no bug
// expect: --entry both_chose => assert at 28

var from_child: int := -1

proc child(const value: int) begin
  from_child := value
end

proc choose(): int begin
  var value: int(0..3)
  post child(value);
  await from_child >= 0;
  return value
end

proc agree() begin
  var value: int
  call value := choose();
  assert value = from_child
end

proc both_chose() begin
  var value: int
  call value := choose();
  assert value + from_child != 4
end
