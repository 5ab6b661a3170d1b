type {:note "push"} Ref, Unused, Pair _ _, Set = [Ref]bool;
type Box push;
const unique push, g_x: Ref;
const $some.pair: Pair int bool;
const box: Box int;
function {:push 1} bvsize(r: Ref /* a " within */): int;
function same<T>(x: T): T { x }
axiom (forall r: Ref :: {bvsize(r)} // push
  bvsize(r) >= bvsize(push) && bvsize(r) > 0);

procedure {:mine "kept"} {:verify false} main()
{
  assume {:sourceloc "a.c", 7, 3} true;
  assume $some.pair == $some.pair && box == box;
  assert {:msg "g_x", 1} {:dropped push} bvsize(g_x) > 0;
}
