/* The program's side of the scheduler. */

#include "runtime.h"
#include <sys/prctl.h>
#include <sys/wait.h>

static _Thread_local struct thread *self;
static _Thread_local unsigned long seen;

void enter_thread(struct thread *thread) {
  self = thread;
  self->tid = gettid();
}

/* A signal, also that of cancellation, waits until the thread goes on: its handler has switch points too. */
static void park(int is_at_start) {
  if (self->credit > 0) {
    self->credit--;
    return;
  }
  int error = errno, line = self->line;
  uint64_t all = -1, mask;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
  self->is_at_start = is_at_start;
  self->state = PARKED;
  run->parkings++;
  wake(&run->parkings);
  while (self->state == PARKED)
    sleep_on(&self->state, PARKED, NULL);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  self->line = line;
  errno = error;
}

void switch_point(void) { park(0); }

void at(int line) {
  self->line = line;
  park(1);
}

/* As in `question.rs`. */
void see(unsigned long value) {
  seen = (seen << 7 | seen >> 57) + value + 1;
  int count = run->sight_count++;
  if (count < MAX_SIGHTS)
    run->sights[count] = (struct sight){self - run->threads, self->line, value};
}

unsigned long digest(void) { return seen; }

void conclude(void) {
  run->outcome = seen;
  run->has_concluded = 1;
  syscall(SYS_exit_group, 0);
}

static struct start { void *(*routine)(void *), *argument; } starts[MAX_THREADS];

static void *start_thread(void *number) {
  enter_thread(&run->threads[(long)number]);
  return starts[(long)number].routine(starts[(long)number].argument);
}

int hooked_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument) {
  long number = run->thread_count++;
  starts[number] = (struct start){routine, argument};
  self->credit = 0;
  return pthread_create(id, attributes, start_thread, (void *)number);
}

/* After a fork the run goes on in the child, with the one thread that that has. Until then the thread counts as busy. */

static void before_fork(void) {
  if (self)
    self->tid = 0;
}

static void in_parent(void) {
  if (self) {
    wait(NULL);
    syscall(SYS_exit_group, 0);
  }
}

static void in_child(void) {
  if (!self)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (struct thread *thread = run->threads; thread < run->threads + run->thread_count; thread++)
    if (thread != self)
      thread->state = ENDED;
  enter_thread(self);
}

/* They come first, so the program's own handlers run outside them. The server forks too, but is no thread of a run. */
__attribute__((constructor)) static void hook_fork(void) { pthread_atfork(before_fork, in_parent, in_child); }

/* glibc's would neither sleep nor come to a switch point. */
int hooked_spin_lock(pthread_spinlock_t *lock) {
  while (pthread_spin_trylock(lock))
    switch_point();
  return 0;
}

/* A block is written in two parts, and no word is torn. */
static size_t first_part(const void *start, size_t size) { return (uintptr_t)start % 8 ? 0 : size / 16 * 8; }

void *hooked_memset(void *start, int byte, size_t size) {
  size_t part = first_part(start, size);
  memset(start, byte, part);
  switch_point();
  memset(start + part, byte, size - part);
  return start;
}

void *hooked_memcpy(void *to, const void *from, size_t size) {
  size_t part = first_part(to, size);
  memcpy(to, from, part);
  switch_point();
  memcpy(to + part, from + part, size - part);
  return to;
}
