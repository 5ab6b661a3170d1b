/* A run is a child process. Its parent is the scheduler, and the two share a `struct run`. */

#define RUNTIME
#include "headers.h"
#include "hooks.h"

enum { MAX_THREADS = 32, MAX_SIGHTS = 256, MAX_STEPS = 1024 };

/* A thread that is let go stays LOOSE until its next switch point, also while it sleeps in the kernel. */
enum state { LOOSE, PARKED, ENDED };

struct thread {
  atomic_int state, tid;
  /* The statement that it is in, and whether it stands at the start of that. */
  int line, is_at_start;
  /* How many switch points it may pass without parking. */
  atomic_int credit;
};

struct run {
  /* In order of creation. */
  struct thread threads[MAX_THREADS];
  atomic_int thread_count;
  /* How often a thread has parked. The scheduler sleeps on it. */
  atomic_int parkings;
  struct sight { int thread, line; unsigned long value; } sights[MAX_SIGHTS];
  atomic_int sight_count;
  int has_concluded;
  unsigned long outcome;
};

extern struct run *run;

/* A part of a trace: so many segments of a thread, all within one statement. */
struct step { int thread, line, segments; };

/* How to schedule a run: by the steps of a trace, if it has any, and then at random. */
struct plan {
  unsigned seed;
  /* The higher, the more liberties are taken with the steps. */
  int attempt;
  int step_count;
  struct step steps[MAX_STEPS];
};

enum ending { EXITED, DEADLOCKED, ENDLESS };

/* In the child. */
void enter_thread(struct thread *thread);
void switch_point(void);

/* In the parent. */
enum ending schedule(pid_t child, struct plan *plan);

/* ThreadSanitizer does not see a bare futex, so the scheduler orders nothing in its eyes. */
static inline void sleep_on(atomic_int *word, int value, const struct timespec *timeout) {
  syscall(SYS_futex, word, FUTEX_WAIT, value, timeout);
}

static inline void wake(atomic_int *word) { syscall(SYS_futex, word, FUTEX_WAKE, 1); }
