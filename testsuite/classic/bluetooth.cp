// The Bluetooth driver of bluetooth-broken.cp, repaired: a request counts itself in first, and only
// then looks whether the driver is stopping. If so, it counts itself out again.
//
// expect: --preempt --rounds 3 --delays 3 => no bug

var users: i8 := 1
var stopping, idle, stopped: bool := false

proc leave() begin
  var left: i8
  atomic begin users := users - 1; left := users end;
  if left = 0 then idle := true fi
end

proc request() begin
  atomic begin users := users + 1 end;
  if !stopping then
    assert !stopped
  fi;
  call leave()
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
