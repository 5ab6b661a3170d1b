/* The heap. An allocation succeeds unless the user asks otherwise, and one of size 0 is not null. */

static void *__seqc_out_of_memory(void) {
  __seqc_errno = ENOMEM;
  return 0;
}

static int __seqc_allocation_fails(void) { return __seqc_malloc_may_fail() && __seqc_choose(1); }

/* The first test spares small sizes the division. */
static int __seqc_product_overflows(unsigned long count, unsigned long size) {
  return (count | size) >> 4 * sizeof size && size && count > -1ul / size;
}

void *malloc(unsigned long size) {
  if (__seqc_allocation_fails())
    return __seqc_out_of_memory();
  return __seqc_alloc_block(size, 0);
}

void *calloc(unsigned long count, unsigned long size) {
  if (__seqc_product_overflows(count, size) || __seqc_allocation_fails())
    return __seqc_out_of_memory();
  return __seqc_alloc_block(count * size, 1);
}

void free(void *pointer) { __seqc_free(pointer); }

/* The block always moves. As in glibc, a size of 0 frees it. */
void *realloc(void *old, unsigned long size) {
  if (old && !size) {
    __seqc_free(old);
    return 0;
  }
  void *new = malloc(size);
  if (old && new) {
    unsigned long old_size = __seqc_size_of(old);
    memcpy(new, old, old_size < size ? old_size : size);
    __seqc_free(old);
  }
  return new;
}

void *reallocarray(void *old, unsigned long count, unsigned long size) {
  return __seqc_product_overflows(count, size) ? __seqc_out_of_memory() : realloc(old, count * size);
}

void *aligned_alloc(unsigned long alignment, unsigned long size) {
  void *block = malloc(size);
  __seqc_align(block, alignment);
  return block;
}

void *memalign(unsigned long alignment, unsigned long size) { return aligned_alloc(alignment, size); }

void *valloc(unsigned long size) { return aligned_alloc(4096, size); }

int posix_memalign(void **result, unsigned long alignment, unsigned long size) {
  if (alignment < sizeof(void *) || alignment & (alignment - 1))
    return EINVAL;
  void *block = aligned_alloc(alignment, size);
  if (!block)
    return ENOMEM;
  *result = block;
  return 0;
}

void *alloca(unsigned long size) { return __seqc_alloca(size); }

char *strndup(const char *text, unsigned long limit) {
  unsigned long length = strnlen(text, limit);
  char *copy = malloc(length + 1);
  if (copy)
    *(char *)mempcpy(copy, text, length) = 0;
  return copy;
}

char *strdup(const char *text) { return strndup(text, -1ul); }
