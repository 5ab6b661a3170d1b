//! Cancellation, and what else happens when a thread ends.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    cleanup_handlers_run_innermost_first: Safe, r"
        int order;
        void note(void *digit) { order = order * 10 + (long)digit; }
        void inner(void) {
          pthread_cleanup_push(note, (void *)1);
          pthread_cleanup_pop(1);
          pthread_cleanup_push(note, (void *)2);
          pthread_exit(&order);
          pthread_cleanup_pop(0);
        }
        void *worker(void *arg) {
          pthread_cleanup_push(note, (void *)3);
          inner();
          pthread_cleanup_pop(0);
        }
        int main(void) {
          pthread_t thread;
          void *result;
          pthread_create(&thread, 0, worker, 0);
          pthread_join(thread, &result);
          assert(order == 123 && result == &order);
        }";

    a_cancelled_waiter_holds_the_mutex_in_its_handler: Safe, r"
        pthread_mutex_t m;
        pthread_cond_t work;
        void unlock(void *mutex) { pthread_mutex_unlock(mutex); }
        void *idle(void *arg) {
          pthread_mutex_lock(&m);
          pthread_cleanup_push(unlock, &m);
          for (;;) pthread_cond_wait(&work, &m);
          pthread_cleanup_pop(0);
        }
        int main(void) {
          pthread_t thread;
          void *result;
          pthread_create(&thread, 0, idle, 0);
          pthread_cancel(thread);
          pthread_join(thread, &result);
          assert(result == PTHREAD_CANCELED && !pthread_mutex_trylock(&m));
        }";

    a_cancelled_waiter_without_a_handler_keeps_the_mutex: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        pthread_cond_t work;
        void *idle(void *arg) {
          pthread_mutex_lock(&m);
          for (;;) pthread_cond_wait(&work, &m);
        }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, idle, 0);
          pthread_cancel(thread);
          pthread_join(thread, 0);
          pthread_mutex_lock(&m);
        }";

    a_request_waits_until_it_is_enabled_and_a_point_is_reached: Safe, r"
        sem_t ready, asked, never;
        int steps;
        void *worker(void *arg) {
          int old;
          pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &old);
          sem_post(&ready);
          sem_wait(&asked);
          pthread_setcancelstate(old, 0);
          steps = 1;
          sem_wait(&never);
          steps = 2;
        }
        int main(void) {
          pthread_t thread;
          sem_init(&ready, 0, 0), sem_init(&asked, 0, 0), sem_init(&never, 0, 0);
          pthread_create(&thread, 0, worker, 0);
          sem_wait(&ready);
          pthread_cancel(thread);
          sem_post(&asked);
          pthread_join(thread, 0);
          assert(steps == 1 && !sem_destroy(&never));
        }";

    asynchronous_cancellation_comes_between_any_two_writes: Fails(Assertion), r"
        int first, second;
        void *worker(void *arg) {
          pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, 0);
          first = 1;
          second = 1;
          return 0;
        }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, worker, 0);
          pthread_cancel(thread);
          pthread_join(thread, 0);
          assert(first == second); // here
        }";

    a_once_routine_that_exits_runs_again: Safe, r"
        pthread_once_t once = PTHREAD_ONCE_INIT;
        int calls;
        void routine(void) { if (!calls++) pthread_exit(0); }
        void *worker(void *arg) { pthread_once(&once, routine); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, worker, 0);
          pthread_join(thread, 0);
          pthread_once(&once, routine);
          assert(calls == 2);
        }";

    destructors_of_keys_run_in_four_passes: Safe, r"
        pthread_key_t first, second;
        int order;
        void again(void *value) { order = order * 10 + 1; pthread_setspecific(first, value); }
        void once(void *value) { order = order * 10 + 2; }
        void *worker(void *arg) { pthread_setspecific(second, arg); pthread_setspecific(first, arg); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_key_create(&first, again);
          pthread_key_create(&second, once);
          pthread_create(&thread, 0, worker, &order);
          pthread_join(thread, 0);
          assert(order == 12111);
        }";

    a_join_may_give_up: Safe, r"
        sem_t go;
        void *worker(void *arg) { sem_wait(&go); return arg; }
        int main(void) {
          pthread_t thread;
          void *result;
          sem_init(&go, 0, 0);
          pthread_create(&thread, 0, worker, &go);
          assert(pthread_tryjoin_np(thread, 0) == EBUSY);
          assert(pthread_timedjoin_np(thread, 0, &(struct timespec){1, 0}) == ETIMEDOUT);
          sem_post(&go);
          while (pthread_tryjoin_np(thread, &result)) {}
          assert(result == &go);
        }";

    an_identifier_may_be_used_again: Fails(Assertion), r"
        void *worker(void *arg) { return 0; }
        int main(void) {
          pthread_t first, second;
          pthread_create(&first, 0, worker, 0);
          pthread_join(first, 0);
          pthread_create(&second, 0, worker, 0);
          assert(!pthread_equal(first, second)); // here
        }";

    a_robust_mutex_tells_that_its_owner_died: Safe, r"
        pthread_mutex_t m;
        void *worker(void *arg) { pthread_mutex_lock(&m); return 0; }
        void die_with_it(void) {
          pthread_t thread;
          pthread_create(&thread, 0, worker, 0);
          pthread_join(thread, 0);
        }
        int main(void) {
          pthread_mutexattr_t robust;
          pthread_mutexattr_init(&robust);
          pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
          pthread_mutex_init(&m, &robust);
          assert(pthread_mutex_unlock(&m) == EPERM && pthread_mutex_consistent(&m) == EINVAL);
          die_with_it();
          assert(pthread_mutex_lock(&m) == EOWNERDEAD && !pthread_mutex_consistent(&m) && !pthread_mutex_unlock(&m));
          die_with_it();
          assert(pthread_mutex_trylock(&m) == EOWNERDEAD && !pthread_mutex_unlock(&m));
          assert(pthread_mutex_lock(&m) == ENOTRECOVERABLE);
        }";

    a_semaphore_excludes_where_threads_are_cancelled: Safe, r"
        sem_t s;
        int x;
        void *add(void *arg) { sem_wait(&s), x++, sem_post(&s); return 0; }
        int main(void) {
          pthread_t t;
          sem_init(&s, 0, 1), pthread_create(&t, 0, add, 0), pthread_cancel(t), add(0), pthread_join(t, 0);
        }";
}
