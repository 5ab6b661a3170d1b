/* The counters that eventfd makes. */

/* A ghost slot is as wide as a pointer, so in 32 bits a count takes two. */
static char __seqc_counts[MAX_FILES], __seqc_high_counts[MAX_FILES];

static unsigned long long __seqc_count_of(files counter) {
  unsigned long long high = sizeof(long) == 4 ? __seqc_get(__seqc_entry(__seqc_high_counts, counter)) : 0;
  return high << 32 | __seqc_get(__seqc_entry(__seqc_counts, counter));
}

static void __seqc_set_count(files counter, unsigned long long count) {
  __seqc_set(__seqc_entry(__seqc_counts, counter), count);
  if (sizeof(long) == 4)
    __seqc_set(__seqc_entry(__seqc_high_counts, counter), count >> 32);
  __seqc_mark_files(counter, FILLED_FILES, count != 0);
  __seqc_mark_files(counter, FULL_FILES, count == -2ull);
}

static long __seqc_add_to_count(files counter, unsigned long long amount) {
  unsigned long long count = __seqc_count_of(counter);
  if (amount == -1ull)
    return -EINVAL;
  if (amount >= ~count) {
    if (!__seqc_file_is(counter, NONBLOCKING_FILES))
      __seqc_unmodelled("a write that waits for room in an eventfd");
    return -EAGAIN;
  }
  __seqc_set_count(counter, count + amount);
  __seqc_notify(counter, POLLIN);
  return sizeof amount;
}

static long __seqc_take_from_count(files counter, unsigned long long *to) {
  unsigned long long count = __seqc_count_of(counter);
  if (!count)
    return -EAGAIN;
  unsigned long long amount = __seqc_file_is(counter, SEMAPHORE_COUNTERS) ? 1 : count;
  __seqc_set_count(counter, count - amount);
  __seqc_notify(counter, POLLOUT);
  *to = amount;
  return sizeof amount;
}

static int __seqc_eventfd(unsigned count, int flags) {
  enum { EFD_SEMAPHORE = 1 };
  if (flags & ~(EFD_SEMAPHORE | O_NONBLOCK | O_CLOEXEC))
    return -EINVAL;
  __seqc_atomic_begin();
  files counter = __seqc_new_file(COUNTERS, flags);
  __seqc_mark_files(counter, SEMAPHORE_COUNTERS, flags & EFD_SEMAPHORE);
  __seqc_set_count(counter, count);
  int descriptor = __seqc_new_descriptor_from(0, counter, flags);
  __seqc_atomic_end();
  return descriptor;
}

int eventfd(unsigned count, int flags) { return __seqc_outcome(__seqc_eventfd(count, flags)); }
