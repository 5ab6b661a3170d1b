// A compare-and-swap spin lock, which any number of tasks use as "wait until free, then take".
//
//   seqc prove examples/spin_lock.cp

var is_taken: bool := false
var owner: task                 // Only for the proof.
var count: int := 0

func has_lock(t: task): bool = is_taken & owner = t

invariant count >= 0

proc acquire()
  atomic !old(is_taken) & has_lock(self)
begin
  var has_won: bool := false
  while !has_won do
    yield;
    atomic begin
      if !is_taken then is_taken, owner, has_won := true, self, true fi
    end
  done
end

proc release()
  requires has_lock(self)
  atomic !is_taken
begin
  is_taken := false
end

proc worker()
  rely old(has_lock(self)) => has_lock(self) & count = old(count)
begin
  var seen: int
  call acquire();
  seen := count;
  yield;
  assert count = seen;
  count := seen + 1;
  call release()
end

proc main() begin
  while * do post worker() done
end
