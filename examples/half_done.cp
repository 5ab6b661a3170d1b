var x: int := 0
proc writer() begin x := 1; yield; x := 2 end
proc main() begin post writer(); await x > 0; assert x = 2 end
