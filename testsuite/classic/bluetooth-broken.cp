// A Bluetooth driver, after the model in Qadeer and Wu, "KISS: Keep It Simple and Sequential" (2004).
// `users` counts the requests in progress, and one for the driver itself. Whoever takes it to zero
// signals that the driver is idle, and then it may stop. But a request looks at `stopping` before it
// counts itself in, and the driver can stop in between.
//
// expect: --preempt --rounds 2 --delays 1 => assert at 21
// expect: --preempt --rounds 1 --delays 0 --contexts 3 --pending 1 => bounded

var users: i8 := 1
var stopping, idle, stopped: bool := false

proc leave() begin
  var left: i8
  atomic begin users := users - 1; left := users end;
  if left = 0 then idle := true fi
end

proc request() begin
  if !stopping then
    atomic begin users := users + 1 end;
    assert !stopped;
    call leave()
  fi
end

proc stop() begin
  stopping := true;
  call leave();
  await idle;
  stopped := true
end

proc main() begin
  post request();
  post stop()
end
