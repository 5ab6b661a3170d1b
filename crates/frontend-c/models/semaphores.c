/* Unnamed semaphores. No signal interrupts a wait, and any waiter or newcomer may get what is posted. */

int sem_init(void *semaphore, int shared, unsigned value) {
  __seqc_yield();
  __seqc_valid(semaphore);
  if (value > INT_MAX)
    return __seqc_fail_with(EINVAL);
  __seqc_set_ghost(semaphore, SEMAPHORE_VALUE, value);
  return 0;
}

int sem_destroy(void *semaphore) {
  __seqc_valid(semaphore);
  return 0;
}

int sem_wait(void *semaphore) {
  __seqc_await(__seqc_ghost(semaphore, SEMAPHORE_VALUE) != 0);
  __seqc_set_ghost(semaphore, SEMAPHORE_VALUE, __seqc_ghost(semaphore, SEMAPHORE_VALUE) - 1);
  __seqc_valid(semaphore);
  return 0;
}

/* Adds to the value, unless that stands at its limit. */
static int __seqc_move_semaphore(void *semaphore, long step, unsigned long limit, int error) {
  __seqc_yield();
  __seqc_valid(semaphore);
  unsigned long value = __seqc_ghost(semaphore, SEMAPHORE_VALUE);
  if (value == limit)
    return __seqc_fail_with(error);
  __seqc_set_ghost(semaphore, SEMAPHORE_VALUE, value + step);
  return 0;
}

int sem_post(void *semaphore) { return __seqc_move_semaphore(semaphore, 1, INT_MAX, EOVERFLOW); }
int sem_trywait(void *semaphore) { return __seqc_move_semaphore(semaphore, -1, 0, EAGAIN); }
int sem_timedwait(void *semaphore) { return __seqc_move_semaphore(semaphore, -1, 0, ETIMEDOUT); }
int sem_clockwait(void *semaphore) { return sem_timedwait(semaphore); }

int sem_getvalue(void *semaphore, int *value) {
  __seqc_yield();
  __seqc_valid(semaphore);
  *value = __seqc_ghost(semaphore, SEMAPHORE_VALUE);
  return 0;
}
