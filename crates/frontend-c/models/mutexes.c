/* Mutexes and spin locks. One that is all zeros is a free, normal mutex. */

/* glibc's numbers. It has a fourth kind, which behaves like the first. */
enum { MUTEX_NORMAL, MUTEX_RECURSIVE, MUTEX_ERRORCHECK, MUTEX_ADAPTIVE };

static int __seqc_checks_owner(void *mutex) {
  unsigned long kind = __seqc_ghost(mutex, MUTEX_KIND);
  return (kind == MUTEX_RECURSIVE) | (kind == MUTEX_ERRORCHECK);
}

/* The holder locks once more. The depth counts the locks after the first. */
static int __seqc_relock(void *mutex, int error) {
  if (__seqc_ghost(mutex, MUTEX_KIND) != MUTEX_RECURSIVE)
    return error;
  __seqc_set_ghost(mutex, MUTEX_DEPTH, __seqc_ghost(mutex, MUTEX_DEPTH) + 1);
  return 0;
}

/* To unlock a normal mutex that one does not hold is a run-time error. */
static int __seqc_release(void *mutex) {
  if (__seqc_checks_owner(mutex)) {
    if (!__seqc_held_by_self(mutex))
      return EPERM;
    unsigned long depth = __seqc_ghost(mutex, MUTEX_DEPTH);
    if (depth) {
      __seqc_set_ghost(mutex, MUTEX_DEPTH, depth - 1);
      return 0;
    }
  }
  __seqc_unlock(mutex);
  return 0;
}

static int __seqc_init_mutex(void *mutex, unsigned long kind) {
  __seqc_valid(mutex);
  __seqc_reset(mutex);
  if (__seqc_checks_owner(mutex))
    __seqc_set_ghost(mutex, MUTEX_DEPTH, 0);
  __seqc_set_ghost(mutex, MUTEX_KIND, kind);
  return 0;
}

int pthread_mutex_init(void *mutex, void *attributes) {
  if (__seqc_uses("pthread_mutexattr_settype") && attributes)
    return __seqc_init_mutex(mutex, __seqc_ghost(attributes, ATTRIBUTE_KIND));
  return __seqc_init_mutex(mutex, MUTEX_NORMAL);
}

/* POSIX leaves it undefined for a locked mutex, and recommends what glibc does. */
int pthread_mutex_destroy(void *mutex) {
  __seqc_valid(mutex);
  return __seqc_held(mutex) ? EBUSY : 0;
}

/* The holder of a normal mutex waits for itself. */
int pthread_mutex_lock(void *mutex) {
  if (__seqc_checks_owner(mutex) && __seqc_held_by_self(mutex))
    return __seqc_relock(mutex, EDEADLK);
  __seqc_lock(mutex);
  __seqc_valid(mutex);
  return 0;
}

int pthread_mutex_unlock(void *mutex) {
  __seqc_yield();
  __seqc_valid(mutex);
  return __seqc_release(mutex);
}

static int __seqc_try_lock(void *mutex, int error) {
  __seqc_yield();
  __seqc_valid(mutex);
  if (__seqc_held(mutex))
    return error;
  __seqc_take(mutex);
  return 0;
}

int pthread_mutex_trylock(void *mutex) {
  if (__seqc_checks_owner(mutex) && __seqc_held_by_self(mutex))
    return __seqc_relock(mutex, EBUSY);
  return __seqc_try_lock(mutex, EBUSY);
}

/* Any deadline may have passed. A wait that succeeds is the same as a later call. */
int pthread_mutex_timedlock(void *mutex) {
  if (__seqc_checks_owner(mutex) && __seqc_held_by_self(mutex))
    return __seqc_relock(mutex, EDEADLK);
  return __seqc_try_lock(mutex, ETIMEDOUT);
}

int pthread_mutex_clocklock(void *mutex) { return pthread_mutex_timedlock(mutex); }

int pthread_mutexattr_init(void *attributes) {
  __seqc_valid(attributes);
  if (__seqc_uses("pthread_mutexattr_settype"))
    __seqc_set_ghost(attributes, ATTRIBUTE_KIND, MUTEX_NORMAL);
  return 0;
}

int pthread_mutexattr_settype(void *attributes, unsigned kind) {
  if (kind > MUTEX_ADAPTIVE)
    return EINVAL;
  __seqc_set_ghost(attributes, ATTRIBUTE_KIND, kind);
  return 0;
}

int pthread_mutexattr_gettype(void *attributes, int *kind) {
  *kind = __seqc_ghost(attributes, ATTRIBUTE_KIND);
  return 0;
}

int pthread_mutexattr_setrobust(void *attributes, int robust) {
  if (robust)
    __seqc_unmodelled("a robust mutex");
  return 0;
}

int pthread_mutexattr_destroy(void) { return 0; }
int pthread_mutexattr_setprioceiling(void) { return 0; }
int pthread_mutexattr_setprotocol(void) { return 0; }
int pthread_mutexattr_setpshared(void) { return 0; }

/* To spin for ever is a deadlock. */

int pthread_spin_init(void *lock) {
  __seqc_valid(lock);
  __seqc_reset(lock);
  return 0;
}

int pthread_spin_destroy(void *lock) {
  __seqc_valid(lock);
  return 0;
}

int pthread_spin_lock(void *lock) {
  __seqc_lock(lock);
  __seqc_valid(lock);
  return 0;
}

int pthread_spin_trylock(void *lock) { return __seqc_try_lock(lock, EBUSY); }

int pthread_spin_unlock(void *lock) {
  __seqc_yield();
  __seqc_valid(lock);
  __seqc_unlock(lock);
  return 0;
}
