// The other files here are from `cbmc records.c --stop-on-fail`, without and with `--json-ui`.
int nondet_int(void);

int main(void) {
  int i = nondet_int();
  __CPROVER_assume(i == -5);
  __CPROVER_output("record 1", i);
  __CPROVER_output("record 2", -1ull);
  __CPROVER_output("record 3", (_Bool)i);
  __CPROVER_output("record 4", i > 0);
  __CPROVER_output("record 5", (unsigned char)65);
  __CPROVER_output("record 6", -9223372036854775807ll - 1);
  __CPROVER_assert(i > 0, "seqc: assertion");
  __CPROVER_output("record 7", i);
  __CPROVER_assert(i > 1, "seqc: assertion");
}
