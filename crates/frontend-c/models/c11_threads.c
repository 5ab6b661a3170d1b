/* <threads.h>, in terms of POSIX threads, with glibc's numbers. */

enum { THRD_SUCCESS, THRD_BUSY, THRD_ERROR, THRD_NOMEM, THRD_TIMEDOUT };
enum { MTX_RECURSIVE = 1 };

static int __seqc_thrd_status(int error) {
  return !error ? THRD_SUCCESS : error == EBUSY ? THRD_BUSY : error == ETIMEDOUT ? THRD_TIMEDOUT : THRD_ERROR;
}

int thrd_create(unsigned long *thread, void *(*start)(void *), void *arg) {
  return pthread_create(thread, 0, start, arg);
}

int thrd_join(unsigned long thread, int *result) {
  int error = __seqc_wait_for((void *)thread);
  int returned = error ? 0 : (long)__seqc_reap((void *)thread);
  if (result && !error)
    *result = returned;
  return __seqc_thrd_status(error);
}

void thrd_exit(int result) { __seqc_unwind((void *)(long)result); }
int thrd_detach(unsigned long thread) { return pthread_detach((void *)thread); }
unsigned long thrd_current(void) { return pthread_self(); }
int thrd_equal(unsigned long one, unsigned long other) { return one == other; }
int thrd_sleep(const long *length, long *left) {
  int error = clock_nanosleep(0, 0, length, left);
  return !error ? 0 : error == EINTR ? -1 : -2;
}

void thrd_yield(void) {}
void call_once(int *done, void (*routine)(void)) { pthread_once(done, routine); }

int mtx_init(void *mutex, int type) {
  return __seqc_init_mutex(mutex, type & MTX_RECURSIVE ? MUTEX_RECURSIVE : MUTEX_NORMAL, 0);
}

void mtx_destroy(void *mutex) { pthread_mutex_destroy(mutex); }
int mtx_lock(void *mutex) { return __seqc_thrd_status(pthread_mutex_lock(mutex)); }
int mtx_timedlock(void *mutex, void *until) { return __seqc_thrd_status(pthread_mutex_timedlock(mutex, until)); }
int mtx_trylock(void *mutex) { return __seqc_thrd_status(pthread_mutex_trylock(mutex)); }
int mtx_unlock(void *mutex) { return __seqc_thrd_status(pthread_mutex_unlock(mutex)); }

int cnd_init(void *cond) { return pthread_cond_init(cond, 0); }
void cnd_destroy(void *cond) { pthread_cond_destroy(cond); }
int cnd_signal(void *cond) { return pthread_cond_signal(cond); }
int cnd_broadcast(void *cond) { return pthread_cond_broadcast(cond); }
int cnd_wait(void *cond, void *mutex) { return __seqc_thrd_status(pthread_cond_wait(cond, mutex)); }

int cnd_timedwait(void *cond, void *mutex, void *until) {
  return __seqc_thrd_status(pthread_cond_timedwait(cond, mutex, until));
}

int tss_create(unsigned *key, void (*destructor)(void *)) { return pthread_key_create(key, destructor); }
void tss_delete(unsigned key) { pthread_key_delete(key); }
void *tss_get(unsigned key) { return pthread_getspecific(key); }
int tss_set(unsigned key, void *value) { return __seqc_thrd_status(pthread_setspecific(key, value)); }
