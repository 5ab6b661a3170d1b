/* Threads. A pthread_t is the address of a descriptor: one byte, never freed, with the thread's ghost slots. */

static char __seqc_main_thread;
static _Thread_local void *__seqc_self;
static _Thread_local unsigned __seqc_cleanup_handlers;

static int __seqc_joins(void) { return __seqc_uses("pthread_join") || __seqc_uses("thrd_join"); }

/* Unless it does, no thread can name itself or the main thread. */
static int __seqc_asks_self(void) { return __seqc_uses("pthread_self") || __seqc_uses("thrd_current"); }

static void __seqc_set_joinable(void *thread, int joinable) {
  if (__seqc_joins() || __seqc_uses("pthread_detach") || __seqc_uses("thrd_detach"))
    __seqc_set_ghost(thread, THREAD_JOINABLE, joinable);
}

/* A thread may be joined or detached, once. */
static void __seqc_claim(void *thread) {
  __seqc_expect(__seqc_ghost(thread, THREAD_JOINABLE) != 0);
  __seqc_set_ghost(thread, THREAD_JOINABLE, 0);
}

void __seqc_thread_begin(void *descriptor) {
  if (__seqc_joins() || __seqc_asks_self())
    __seqc_self = descriptor;
}

void __seqc_main_begin(void) {
  if (__seqc_asks_self()) {
    __seqc_self = &__seqc_main_thread;
    __seqc_set_joinable(&__seqc_main_thread, 1);
  }
}

void __seqc_thread_end(void *result) {
  if (__seqc_uses("pthread_setspecific") || __seqc_uses("tss_set"))
    __seqc_run_destructors();
  __seqc_fence();
  if (__seqc_joins() && __seqc_self) {
    __seqc_set_ghost(__seqc_self, THREAD_RESULT, (unsigned long)result);
    if (__seqc_asks_self())
      __seqc_set_ghost(&__seqc_main_thread, THREAD_ENDED,
                       __seqc_ghost(&__seqc_main_thread, THREAD_ENDED) | (__seqc_self == &__seqc_main_thread));
  }
}

/* It never fails. As in glibc, the identifier is stored before the new thread can run. */
int pthread_create(unsigned long *thread, void *attributes, void *(*start)(void *), void *arg) {
  void *descriptor = __seqc_alloc(1, 1);
  int detached = __seqc_uses("pthread_attr_setdetachstate") && attributes &&
                 __seqc_ghost(attributes, ATTRIBUTE_DETACHED);
  __seqc_set_joinable(descriptor, !detached);
  *thread = (unsigned long)descriptor;
  __seqc_spawn(descriptor, start, arg);
  return 0;
}

static int __seqc_wait_for(void *thread) {
  if (__seqc_asks_self() && thread == __seqc_self)
    return EDEADLK;
  __seqc_claim(thread);
  if (__seqc_asks_self() && thread == &__seqc_main_thread)
    __seqc_await(__seqc_ghost(thread, THREAD_ENDED) != 0);
  else
    __seqc_join(thread);
  return 0;
}

int pthread_join(unsigned long thread, void **result) {
  int error = __seqc_wait_for((void *)thread);
  if (result && !error)
    *result = (void *)__seqc_ghost((void *)thread, THREAD_RESULT);
  return error;
}

int pthread_detach(unsigned long thread) {
  __seqc_claim((void *)thread);
  return 0;
}

void pthread_exit(void *result) {
  if (__seqc_uses("__pthread_register_cancel") && __seqc_cleanup_handlers)
    __seqc_unmodelled("a thread's exit between pthread_cleanup_push and pthread_cleanup_pop");
  __seqc_thread_exit(result);
}

/* What glibc's pthread_cleanup_push and pthread_cleanup_pop call. The latter runs the handler by itself. */
void __pthread_register_cancel(void *buffer) { __seqc_cleanup_handlers++; }
void __pthread_unregister_cancel(void *buffer) { __seqc_cleanup_handlers--; }

unsigned long pthread_self(void) { return (unsigned long)__seqc_self; }
int pthread_equal(unsigned long one, unsigned long other) { return one == other; }

/* Later callers wait until the first has returned from the routine. */
int pthread_once(int *done, void (*routine)(void)) {
  __seqc_lock(done);
  if (!*done) {
    routine();
    *done = 1;
  }
  __seqc_reset(done);
  return 0;
}

/* Of the attributes, only the detach state has an effect: any thread may run at any time, and no stack overflows. */

int pthread_attr_init(void *attributes) {
  __seqc_valid(attributes);
  if (__seqc_uses("pthread_attr_setdetachstate"))
    __seqc_set_ghost(attributes, ATTRIBUTE_DETACHED, 0);
  return 0;
}

int pthread_attr_setdetachstate(void *attributes, unsigned detached) {
  if (detached > 1)
    return EINVAL;
  __seqc_set_ghost(attributes, ATTRIBUTE_DETACHED, detached);
  return 0;
}

int pthread_attr_getdetachstate(void *attributes, int *detached) {
  *detached = __seqc_ghost(attributes, ATTRIBUTE_DETACHED);
  return 0;
}

int pthread_attr_destroy(void) { return 0; }
int pthread_attr_setguardsize(void) { return 0; }
int pthread_attr_setinheritsched(void) { return 0; }
int pthread_attr_setschedparam(void) { return 0; }
int pthread_attr_setschedpolicy(void) { return 0; }
int pthread_attr_setscope(void) { return 0; }
int pthread_attr_setstacksize(void) { return 0; }
int pthread_attr_setaffinity_np(void) { return 0; }
int pthread_setaffinity_np(void) { return 0; }
int pthread_setconcurrency(void) { return 0; }
int pthread_setname_np(void) { return 0; }
int pthread_setschedparam(void) { return 0; }
int pthread_setschedprio(void) { return 0; }

/* A switch is possible before whatever another thread could notice, so these need add none. */
int pthread_yield(void) { return 0; }
int sched_yield(void) { return 0; }
