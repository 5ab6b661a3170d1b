/* Accesses to a block of memory as a whole. Each is checked and races, and none is a loop over bytes. The front end
   implements those that have no body. */

void __seqc_read_block(const void *from, unsigned long size);
void __seqc_write_anything(void *to, unsigned long size);
void __seqc_set_block(void *to, unsigned long size, unsigned char byte);

/* Whether the pointer is to one of `size` bytes at `block`. Unlike a comparison, this holds in any layout of memory. */
int __seqc_lies_within(const void *pointer, const void *block, unsigned long size);

void __VERIFIER_nondet_memory(void *to, unsigned long size) { __seqc_write_anything(to, size); }
