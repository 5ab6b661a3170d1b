// A ring of two slots between a producer and a consumer, which must get the items in order. Each side
// owns one counter, and moves it only when it has finished with the slot.
//
// expect: --rounds 3 --delays 3 => no bug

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
    assert slots[expected % capacity] = expected;
    expected := expected + 1;
    taken := expected
  done
end

proc main() begin
  post producer();
  post consumer()
end
