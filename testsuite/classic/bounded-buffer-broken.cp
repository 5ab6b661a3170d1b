// The ring of bounded-buffer.cp, where the consumer frees a slot before it reads it. The producer can
// come round and overwrite the item.
//
// expect: --contexts 5 --pending - => assert at 30
// expect: --rounds 1 --delays 0 --contexts 4 --pending 3 => bounded

const capacity: u8 = 2
const items: u8 = 3

var slots: [u8] u8
var written, taken: u8 := 0

proc producer() begin
  var item: u8 := 0
  while item < items do
    await written - taken < capacity;
    slots[item % capacity] := item;
    yield;
    item := item + 1;
    written := item
  done
end

proc consumer() begin
  var expected: u8 := 0
  while expected < items do
    await taken < written;
    taken := expected + 1;
    yield;
    assert slots[expected % capacity] = expected;
    expected := expected + 1
  done
end

proc main() begin
  post producer();
  post consumer()
end
