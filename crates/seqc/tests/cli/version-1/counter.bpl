// Concurrent Boogie, as Corral reads it. Each statement is one step, so the two increments can lose an update.

var counter: int;
var finished: int;

procedure increment()
  modifies counter, finished;
{
  var seen: int;
  seen := counter;
  counter := seen + 1;
  finished := finished + 1;
}

procedure {:entrypoint} main()
  modifies counter, finished;
{
  counter, finished := 0, 0;
  async call increment();
  async call increment();
  assume finished == 2;
  assert counter == 2;
}
