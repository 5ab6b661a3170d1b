// Within `atomic`, also in what it calls, nothing is a switch point and a wait is an `assume`.
//
// expect: --entry guarded => no bug
// expect: --entry guarded --preempt => no bug
// expect: --entry unguarded => assert at 11
// expect: --entry wait_that_holds => assert at 19
// expect: --entry wait_that_fails => no bug

var x: int := 0

proc watch() begin assert x = 0 end
proc blink() begin x := 1; yield; x := 0 end

proc guarded() begin post watch(); atomic begin call blink() end end
proc unguarded() begin post watch(); call blink() end

proc wait_that_holds() begin
  atomic begin await x = 0; x := 1 end;
  assert x = 0
end

proc wait_that_fails() begin
  post watch();
  atomic begin x := 1; await x = 2 end;
  assert false
end
