// Division is Euclidean on `int`, and truncates on fixed-width integers.
//
// expect: => no bug
// expect: --entry negative_remainder => assert at 19

proc main() begin
  var n: int(-9..9)
  var d: int(-3..3)
  var small: i8 := -7
  assume d != 0;
  assert n = d * (n / d) + n % d & n % d >= 0;
  assert n = -7 & d = 2 => n / d = -4;
  assert n = -7 & d = -2 => n / d = 4;
  assert small / 2 = -3 & small % 2 = -1
end

proc negative_remainder() begin
  var n: i8
  assert n % 2 >= 0
end
