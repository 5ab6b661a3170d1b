// Fixed-width integers wrap around.
//
// expect: => no bug
// expect: --entry successor => assert at 19

var byte: u8 := 255
var least: i32 := -2147483648
var word: u16 := 65535
var wide: u64 := 0

proc main() begin
  assert byte + 1 = 0 & word * word = 1;
  assert least - 1 = 2147483647 & -least = least & least / -1 = least;
  assert wide - 1 = 0xFFFFFFFFFFFFFFFF & wide - 1 > wide
end

proc successor() begin
  var n: i8
  assert n + 1 > n
end
