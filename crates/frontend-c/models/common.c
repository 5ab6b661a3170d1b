/* What several models share. */

/* The ghost slots. Each has one use, so that a program pays only for those that it needs. */
enum {
  LOCK_KIND, /* The front end sets this one too, for a static initialiser. */
  MUTEX_DEPTH,
  MUTEX_ROBUST,
  MUTEX_OWNER,
  MUTEX_HEALTH,
  ATTRIBUTE_KIND,
  ATTRIBUTE_DETACHED,
  ATTRIBUTE_ROBUST,
  THREAD_SELF,
  THREAD_STATE,
  THREAD_RESULT,
  THREAD_ENDED,
  THREAD_CANCELLED,
  THREAD_NEXT_SPARE,
  THREADS_UNJOINED,
  THREADS_BESIDES_ONE,
  CANCEL_DISABLED,
  CANCEL_ASYNCHRONOUS,
  CLEANUP_INNERMOST,
  CLEANUP_OUTER,
  CLEANUP_CANCEL_TYPE,
  JUMP_RESTORES_MASK,
  ONCE_INNERMOST,
  ONCE_OUTER,
  SIGNALS_PENDING,
  SIGNALS_MASKED = SIGNALS_PENDING + 2,
  SIGNAL_HANDLER = SIGNALS_MASKED + 2,
  SIGNAL_FLAGS,
  SIGNAL_CODE,
  SIGNAL_VALUE,
  ALARM,
  HANDLER_COUNT,
  HANDLER,
  HANDLER_ARGUMENT,
  FORKS,
  CHILDREN,
  CHILD_OFFSET,
  FORK_HANDLER_COUNT,
  FORK_PREPARE,
  FORK_IN_PARENT,
  FORK_IN_CHILD,
  SEMAPHORE_WAITERS,
  KEY_COUNT,
  KEY_DESTRUCTOR,
  KEY_DELETED,
  COND_SEATED,
  COND_ASLEEP,
  COND_CLOCK,
  RWLOCK_READERS,
  BARRIER_SIZE,
  BARRIER_ARRIVED,
  BARRIER_CYCLE,
  SEMAPHORE_VALUE,
  CLOCK_SECONDS,
  CLOCK_NANOSECONDS,
  THREAD_NUMBER,
  KERNEL_VARIABLE,
  CLOCK_TICKS,
  UNKNOWN_TEXT_USED,
  VARIABLE_LISTED,
  VARIABLE_NEXT,
  VARIABLE_KNOWN,
  VARIABLE_VALUE,
  STREAM_DEPTH,
  STREAM_STATE,
  STREAM_PUSHED,
  STREAM_DESCRIPTOR,
  MAPPING_SIZE,
  ATTRIBUTE_SETTING,
  THREAD_NAME,
  MPI_LOANS,
  NEST_LOCK_DEPTH,
  PERMIT_OBJECT,
  PERMIT_HOLDER,
  PERMIT_WRITES,
  PERMIT_FIRST,
  PERMIT_END,
};

/* The channels of __seqc_release_to. Those of one kind of object differ, and that of its holder is 0. */
enum { EDGE_HOLDER, EDGE_HANDOVER };
enum { EDGE_READERS = 1 };
enum { EDGE_EVEN_CYCLE = 1, EDGE_ODD_CYCLE };
enum { EDGE_THREAD_END = 1, EDGE_CANCEL, EDGE_SIGNAL };
enum { EDGE_INPUT = 1, EDGE_HANG_UP };

/* Linux's numbers. */
enum {
  EPERM = 1,
  ENOENT = 2,
  EINTR = 4,
  EIO = 5,
  EBADF = 9,
  EAGAIN = 11,
  ENOMEM = 12,
  EACCES = 13,
  EFAULT = 14,
  EBUSY = 16,
  EEXIST = 17,
  EXDEV = 18,
  ENODEV = 19,
  ENOTDIR = 20,
  EISDIR = 21,
  EINVAL = 22,
  ENFILE = 23,
  EMFILE = 24,
  ENOTTY = 25,
  ENOSPC = 28,
  ESPIPE = 29,
  EROFS = 30,
  EPIPE = 32,
  ERANGE = 34,
  EDEADLK = 35,
  ENAMETOOLONG = 36,
  ENOSYS = 38,
  ENOTEMPTY = 39,
  ELOOP = 40,
  EOVERFLOW = 75,
  ENOTSOCK = 88,
  ENOTSUP = 95,
  ECONNRESET = 104,
  ETIMEDOUT = 110,
  EOWNERDEAD = 130,
  ENOTRECOVERABLE = 131,
};

enum { INT_MAX = 0x7fffffff };

static _Thread_local int __seqc_errno;

int *__errno_location(void) { return &__seqc_errno; }

static int __seqc_fail_with(int error) {
  __seqc_errno = error;
  return -1;
}

/* A requirement in the middle of a step: an execution that meets it passes no switch point. */
static void __seqc_expect(int condition) {
  if (!condition)
    __seqc_require(0);
}

static int __seqc_may_be_spurious(void) { return __seqc_has_spurious_events() && __seqc_has_spurious_wakeups(); }

/* The same as __seqc_expect, where a trace words the misuse of the object. */
static void __seqc_forbid(int misuse, const char *literal_text, void *object) {
  if (misuse) {
    __seqc_note("misuses", literal_text, object);
    __seqc_require(0);
  }
}

/* It has one row. */
extern _Thread_local struct {
  _Bool is_met;
} __seqc_told_limits[];

/* Goes on, although some executions are left out here. Only a thread's first such place is told, since each ends half of
   the random runs. */
static void __seqc_may_pass_limit(const char *literal_reason) {
  if (!__seqc_told_limits[0].is_met && __seqc_choose(1))
    __seqc_pass_limit(literal_reason);
  __seqc_told_limits[0].is_met = 1;
}

/* The position of the only bit that is set. */
static int __seqc_bit_position(unsigned bit) {
  return ((bit & 0xffff0000) != 0) << 4 | ((bit & 0xff00ff00) != 0) << 3 | ((bit & 0xf0f0f0f0) != 0) << 2 |
         ((bit & 0xcccccccc) != 0) << 1 | ((bit & 0xaaaaaaaa) != 0);
}
