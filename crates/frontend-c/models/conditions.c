/* Condition variables.

   A waiter takes a seat, which is a bit in two masks. A signal clears the bit in COND_ASLEEP. The waiter keeps the
   one in COND_SEATED until it has noticed, so that no later waiter can take its wake-up. Both masks go back to zero
   by themselves, so a condition variable may be destroyed and made anew while woken threads have yet to run. */

/* Narrow, so that a verifier knows the other bits of a slot to be zero. */
typedef unsigned short seats;
enum { SEAT_BITS = 4 };

/* Takes a seat and releases the mutex, in one step. Returns 0 if the mutex is not the caller's and checks that. */
static seats __seqc_sit_down(void *cond, void *mutex) {
  __seqc_yield();
  __seqc_valid(cond);
  if (__seqc_release(mutex))
    return 0;
  seats seated = __seqc_ghost(cond, COND_SEATED);
  seats seat = ~seated & (seated + 1);
  if (!seat)
    __seqc_unmodelled("more than 16 threads that wait on one condition variable");
  __seqc_set_ghost(cond, COND_SEATED, seated | seat);
  __seqc_set_ghost(cond, COND_ASLEEP, __seqc_ghost(cond, COND_ASLEEP) | seat);
  return seat;
}

static void __seqc_stand_up(void *cond, void *mutex, seats seat) {
  __seqc_set_ghost(cond, COND_SEATED, __seqc_ghost(cond, COND_SEATED) & ~seat);
  __seqc_set_ghost(cond, COND_ASLEEP, __seqc_ghost(cond, COND_ASLEEP) & ~seat);
  pthread_mutex_lock(mutex);
}

/* Whether the wait may end without a signal is chosen on arrival. So an execution remains in which it does not, and
   a spurious wake-up never hides a deadlock. */
int pthread_cond_wait(void *cond, void *mutex) {
  seats seat = __seqc_sit_down(cond, mutex);
  if (!seat)
    return EPERM;
  int spurious = __seqc_may_be_spurious() ? __seqc_choose(1) : 0;
  __seqc_await(spurious | !(__seqc_ghost(cond, COND_ASLEEP) & seat));
  if (__seqc_ghost(cond, COND_ASLEEP) & seat)
    __seqc_show("spurious wake-up", 1);
  __seqc_stand_up(cond, mutex, seat);
  return 0;
}

/* Any deadline may pass at any time. A waiter that times out has consumed no signal. */
int pthread_cond_timedwait(void *cond, void *mutex) {
  seats seat = __seqc_sit_down(cond, mutex);
  if (!seat)
    return EPERM;
  __seqc_yield();
  int result = 0;
  if (__seqc_ghost(cond, COND_ASLEEP) & seat) {
    if (__seqc_choose(1))
      __seqc_show("spurious wake-up", 1);
    else
      result = ETIMEDOUT;
  }
  __seqc_stand_up(cond, mutex, seat);
  return result;
}

int pthread_cond_clockwait(void *cond, void *mutex) { return pthread_cond_timedwait(cond, mutex); }

/* Wakes any one of those that sleep now: the first from an arbitrary seat on, or else the very first. */
int pthread_cond_signal(void *cond) {
  __seqc_yield();
  __seqc_valid(cond);
  seats asleep = __seqc_ghost(cond, COND_ASLEEP);
  seats candidates = asleep;
  if (asleep & (asleep - 1)) {
    seats later = asleep & (~0u << __seqc_choose(SEAT_BITS));
    if (later)
      candidates = later;
  }
  __seqc_set_ghost(cond, COND_ASLEEP, asleep & ~(candidates & -candidates));
  return 0;
}

int pthread_cond_broadcast(void *cond) {
  __seqc_yield();
  __seqc_valid(cond);
  __seqc_set_ghost(cond, COND_ASLEEP, 0);
  return 0;
}

int pthread_cond_init(void *cond) {
  __seqc_valid(cond);
  return 0;
}

/* Undefined while a thread sleeps on it; glibc then blocks. */
int pthread_cond_destroy(void *cond) {
  __seqc_yield();
  __seqc_valid(cond);
  __seqc_expect(!__seqc_ghost(cond, COND_ASLEEP));
  return 0;
}

int pthread_condattr_init(void) { return 0; }
int pthread_condattr_destroy(void) { return 0; }
int pthread_condattr_setclock(void) { return 0; }
int pthread_condattr_setpshared(void) { return 0; }
