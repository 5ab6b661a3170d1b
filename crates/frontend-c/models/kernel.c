/* What the models of Linux's system calls share.

   A function that stands for a system call gives a negated error number if it fails, as the kernel does. The kernel's
   variables are the ghost slots of static bytes, so that a thread can wait for them and nothing races on them. */

static long __seqc_outcome(long result) { return result < 0 ? __seqc_fail_with(-result) : result; }

static unsigned long __seqc_get(void *variable) { return __seqc_ghost(variable, KERNEL_VARIABLE); }
static void __seqc_set(void *variable, unsigned long value) { __seqc_set_ghost(variable, KERNEL_VARIABLE, value); }

/* A set is a variable with a bit for each member. */
static void __seqc_include(void *set, unsigned members) { __seqc_set(set, __seqc_get(set) | members); }
static void __seqc_exclude(void *set, unsigned members) { __seqc_set(set, __seqc_get(set) & ~members); }

static void __seqc_include_if(int condition, void *set, unsigned members) {
  if (condition)
    __seqc_include(set, members);
  else
    __seqc_exclude(set, members);
}

static unsigned __seqc_first_of(unsigned set) { return set & -set; }

/* Any one member, of a set whose positions have so many bits. There is a choice only if it has several. */
static unsigned __seqc_any_of(unsigned set, int position_bits) {
  unsigned later = set & (set - 1) ? set & ~0u << __seqc_choose(position_bits) : 0;
  return __seqc_first_of(later ? later : set);
}

static unsigned long __seqc_lesser(unsigned long one, unsigned long other) { return one < other ? one : other; }

/* Any number up to the limit. A search tries each value of a choice, so a small limit gets a narrow one. */
static unsigned long __seqc_any_up_to(unsigned long limit) {
  unsigned long any = limit < 2 ? __seqc_choose(1) : limit < 16 ? __seqc_choose(4) : limit < 256 ? __seqc_choose(8)
                                                                                                 : __seqc_choose(31);
  return __seqc_lesser(any, limit);
}

/* Of a timespec or timeval, whose second member counts so many parts of a second. */
static int __seqc_is_bad_timeout(const long *timeout, unsigned long parts) {
  return timeout && (timeout[0] < 0 || timeout[1] >= parts);
}

/* Any deadline may pass at any time. Whether one gives way to an interruption is chosen when the wait begins. */
enum { NO_DEADLINE, DISTANT_DEADLINE, DUE_DEADLINE };

static int __seqc_deadline(int is_timed) {
  if (!is_timed)
    return NO_DEADLINE;
  return (__seqc_signals_arrive() || __seqc_cancels()) && __seqc_choose(1) ? DISTANT_DEADLINE : DUE_DEADLINE;
}

static int __seqc_passes(int deadline, int how) {
  return deadline == DUE_DEADLINE || deadline == DISTANT_DEADLINE && !__seqc_is_interrupted(how);
}
