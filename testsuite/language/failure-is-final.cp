// Nothing that would come after a failure can hide it.
//
// expect: --entry then_false_assume => assert at 10
// expect: --entry then_endless_loop --unwind 1 => assert at 15
// expect: --entry beside_hopeless_tasks --unwind 1 => assert at 21

var x: int := 0

proc then_false_assume() begin
  assert x = 1;
  assume false
end

proc then_endless_loop() begin
  assert x = 1;
  while true do skip done
end

proc cut() begin assume false end
proc spin() begin while true do skip done end
proc fail() begin assert x = 1 end

proc beside_hopeless_tasks() begin
  post cut();
  post fail();
  post spin()
end
