// Tasks that wait for each other's mutexes or ends are deadlocked, even while another task runs on.
// One that waits for a condition is not, as long as somebody runs.
//
// expect: --entry mutexes --unwind 1 --delays 3 => deadlock at 13
// expect: --entry mutex_and_join --unwind 1 => deadlock at 23
// expect: --entry condition --unwind 1 => no bug

var a, b: mutex
var ready: bool := false

proc spin() begin while true do yield done end

proc a_then_b() begin lock a; lock b; unlock b; unlock a end
proc b_then_a() begin lock b; lock a; unlock a; unlock b end

proc mutexes() begin post a_then_b(); post b_then_a(); post spin() end

proc mutex_and_join() begin
  var child: task
  lock a;
  post child := a_then_b();
  post spin();
  join child
end

proc condition() begin post spin(); await ready end
