/* `syscall`, and the small system calls that have no other home. */

/* The first thread of a process has its number. The others get theirs, from another range, when they first ask. */
static int __seqc_gettid(void) {
  enum { FIRST_OTHER_THREAD = 100000 };
  if (__seqc_is_child())
    return __seqc_getpid();
  if (!__seqc_own(THREAD_NUMBER))
    __seqc_set_own(THREAD_NUMBER, FIRST_OTHER_THREAD + __seqc_count(THREAD_NUMBER, 1));
  return __seqc_own(THREAD_NUMBER);
}

int gettid(void) { return __seqc_gettid(); }

/* The pool is ready, and no signal cuts a long request short. */
static long __seqc_getrandom(void *to, unsigned long size, unsigned flags) {
  enum { GRND_NONBLOCK = 1, GRND_RANDOM = 2, GRND_INSECURE = 4 };
  if (flags > (GRND_INSECURE | GRND_NONBLOCK))
    return -EINVAL;
  __seqc_write_anything(to, size);
  return size;
}

long getrandom(void *to, unsigned long size, unsigned flags) {
  __seqc_cancellation_point();
  return __seqc_outcome(__seqc_getrandom(to, size, flags));
}

static char __seqc_has_expedited_barriers;

/* Where no store is buffered, a barrier in other threads has nothing to do. */
static int __seqc_membarrier(int command, int flags) {
  enum { QUERY, GLOBAL, PRIVATE_EXPEDITED = 8, REGISTER_PRIVATE_EXPEDITED = 16 };
  if (command != QUERY && command != GLOBAL && command != PRIVATE_EXPEDITED && command != REGISTER_PRIVATE_EXPEDITED)
    __seqc_unmodelled("this command of membarrier");
  if (flags)
    return -EINVAL;
  if (command == QUERY)
    return GLOBAL | PRIVATE_EXPEDITED | REGISTER_PRIVATE_EXPEDITED;
  __seqc_yield();
  if (command == REGISTER_PRIVATE_EXPEDITED)
    __seqc_set(&__seqc_has_expedited_barriers, 1);
  else if (command == PRIVATE_EXPEDITED && !__seqc_get(&__seqc_has_expedited_barriers))
    return -EPERM;
  else if (__seqc_has_weak_memory())
    __seqc_unmodelled("membarrier under a weak memory model");
  return 0;
}

/* The number of each call on x86-64, and on i386. */
enum {
  SYS_READ = sizeof(long) == 8 ? 0 : 3,
  SYS_WRITE = sizeof(long) == 8 ? 1 : 4,
  SYS_CLOSE = sizeof(long) == 8 ? 3 : 6,
  SYS_SCHED_YIELD = sizeof(long) == 8 ? 24 : 158,
  SYS_GETPID = sizeof(long) == 8 ? 39 : 20,
  SYS_GETTID = sizeof(long) == 8 ? 186 : 224,
  SYS_FUTEX = sizeof(long) == 8 ? 202 : 240,
  SYS_EVENTFD2 = sizeof(long) == 8 ? 290 : 328,
  SYS_PIPE2 = sizeof(long) == 8 ? 293 : 331,
  SYS_GETRANDOM = sizeof(long) == 8 ? 318 : 355,
  SYS_MEMBARRIER = sizeof(long) == 8 ? 324 : 375,
  SYS_IO_URING_SETUP = 425,
};

/* Tests, unlike a `switch`, leave only one call to translate if the number is a constant. None goes to a function of
   the library, which the user may have defined in terms of `syscall`. */
static long __seqc_system_call(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_READ)
    return __seqc_read(a, (void *)b, c, 0, RESTARTS);
  if (number == SYS_WRITE)
    return __seqc_write(a, (void *)b, c, 0);
  if (number == SYS_CLOSE)
    return __seqc_close(a);
  if (number == SYS_SCHED_YIELD)
    return 0;
  if (number == SYS_GETPID)
    return __seqc_getpid();
  if (number == SYS_GETTID)
    return __seqc_gettid();
  if (number == SYS_FUTEX)
    return __seqc_futex((unsigned *)a, b, c, d, (unsigned *)e, f);
  if (number == SYS_EVENTFD2)
    return __seqc_eventfd(a, b);
  if (number == SYS_PIPE2)
    return __seqc_pipe((int *)a, b);
  if (number == SYS_GETRANDOM)
    return __seqc_getrandom((void *)a, b, c);
  if (number == SYS_MEMBARRIER)
    return __seqc_membarrier(a, b);
  /* As on a kernel that is built without io_uring. */
  if (number == SYS_IO_URING_SETUP)
    return -ENOSYS;
  __seqc_unmodelled("this system call");
}

long syscall(long number, long a, long b, long c, long d, long e, long f) {
  return __seqc_outcome(__seqc_system_call(number, a, b, c, d, e, f));
}
