/* Read-write locks. The holder of the address is the writer, and readers are only counted.

   As by default in glibc, a waiting writer does not keep readers out. A thread that asks for a lock that its own
   excludes waits for itself, which POSIX allows. */

static void __seqc_add_readers(void *lock, long more) {
  __seqc_set_ghost(lock, RWLOCK_READERS, __seqc_ghost(lock, RWLOCK_READERS) + more);
}

int pthread_rwlock_init(void *lock) {
  __seqc_valid(lock);
  __seqc_reset(lock);
  __seqc_set_ghost(lock, RWLOCK_READERS, 0);
  return 0;
}

int pthread_rwlock_destroy(void *lock) {
  __seqc_valid(lock);
  return 0;
}

int pthread_rwlock_rdlock(void *lock) {
  __seqc_await(!__seqc_held(lock));
  __seqc_add_readers(lock, 1);
  __seqc_valid(lock);
  return 0;
}

int pthread_rwlock_wrlock(void *lock) {
  __seqc_await(!__seqc_held(lock) && !__seqc_ghost(lock, RWLOCK_READERS));
  __seqc_take(lock);
  __seqc_valid(lock);
  return 0;
}

static int __seqc_try_read(void *lock, int error) {
  __seqc_yield();
  __seqc_valid(lock);
  if (__seqc_held(lock))
    return error;
  __seqc_add_readers(lock, 1);
  return 0;
}

static int __seqc_try_write(void *lock, int error) {
  __seqc_yield();
  __seqc_valid(lock);
  if (__seqc_held(lock) || __seqc_ghost(lock, RWLOCK_READERS))
    return error;
  __seqc_take(lock);
  return 0;
}

int pthread_rwlock_tryrdlock(void *lock) { return __seqc_try_read(lock, EBUSY); }
int pthread_rwlock_trywrlock(void *lock) { return __seqc_try_write(lock, EBUSY); }
int pthread_rwlock_timedrdlock(void *lock) { return __seqc_try_read(lock, ETIMEDOUT); }
int pthread_rwlock_timedwrlock(void *lock) { return __seqc_try_write(lock, ETIMEDOUT); }
int pthread_rwlock_clockrdlock(void *lock) { return __seqc_try_read(lock, ETIMEDOUT); }
int pthread_rwlock_clockwrlock(void *lock) { return __seqc_try_write(lock, ETIMEDOUT); }

int pthread_rwlock_unlock(void *lock) {
  __seqc_yield();
  __seqc_valid(lock);
  if (__seqc_ghost(lock, RWLOCK_READERS))
    __seqc_add_readers(lock, -1);
  else
    __seqc_unlock(lock);
  return 0;
}

int pthread_rwlockattr_setkind_np(void *attributes, int kind) {
  enum { PREFER_WRITER_NONRECURSIVE = 2 }; /* glibc ignores the other preference for writers. */
  if (kind == PREFER_WRITER_NONRECURSIVE)
    __seqc_unmodelled("a read-write lock that prefers writers");
  return 0;
}

int pthread_rwlockattr_init(void) { return 0; }
int pthread_rwlockattr_destroy(void) { return 0; }
int pthread_rwlockattr_setpshared(void) { return 0; }
