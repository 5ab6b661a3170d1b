// A reader-writer lock for any number of tasks. A reader sees no write, and a writer sees only its own.

var is_reading: [task] bool
var is_written: bool := false
var writer: task
var data: int := 0

func writes(t: task): bool = is_written & writer = t

invariant is_written => (forall t: task :: !is_reading[t])

proc begin_read() begin
  await !is_written;
  is_reading[self] := true
end

proc end_read() begin is_reading[self] := false end

proc begin_write() begin
  await !is_written & (forall t: task :: !is_reading[t]);
  is_written, writer := true, self
end

proc end_write() begin is_written := false end

proc client()
  rely is_reading[self] = old(is_reading[self])
  rely old(is_reading[self]) => data = old(data)
  rely old(writes(self)) => writes(self) & data = old(data)
begin
  var seen: int
  while * do
    if * then
      call begin_read();
      seen := data;
      yield;
      assert data = seen;
      call end_read()
    else
      call begin_write();
      seen := data;
      yield;
      data := data + 1;
      yield;
      assert data = seen + 1;
      call end_write()
    fi
  done
end

proc main() begin
  while * do post client() done
end
