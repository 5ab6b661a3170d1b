/* Accesses to a block of memory whose bytes do not matter. */

static void __seqc_read_block(const void *from, unsigned long size) {
  for (unsigned long i = 0; i < size; i++)
    (void)((const volatile char *)from)[i];
}

static void __seqc_write_anything(void *to, unsigned long size) {
  for (unsigned long i = 0; i < size; i++)
    ((char *)to)[i] = __seqc_choose(8);
}
