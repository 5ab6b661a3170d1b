// A function or constant without a definition is arbitrary, but the same for all tasks at all times.
//
// expect: --entry consistent => no bug
// expect: --entry not_constant => assert at 13

func f(int): bool
const c: int(0..3)

proc compare(const seen: bool) begin assert seen = f(c) end

proc consistent() begin post compare(f(c)) end

proc not_constant() begin assert f(c) = f(c + 1) end
