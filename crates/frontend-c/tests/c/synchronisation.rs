//! Mutexes, condition variables, read-write locks, barriers and semaphores.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    mutexes_exclude_however_they_are_initialised: Safe, r"
        struct account { int balance; pthread_mutex_t lock; } fixed = {0, PTHREAD_MUTEX_INITIALIZER}, zeroed;
        void *add(void *arg) {
          struct account *account = arg;
          assert(!pthread_mutex_lock(&account->lock));
          account->balance++;
          assert(!pthread_mutex_unlock(&account->lock));
          return 0;
        }
        void contend(struct account *account) {
          pthread_t t;
          pthread_create(&t, 0, add, account);
          add(account);
          pthread_join(t, 0);
          assert(account->balance == 2 && !pthread_mutex_destroy(&account->lock));
        }
        int main(void) {
          struct account *made = malloc(sizeof *made);
          made->balance = 0;
          pthread_mutex_init(&made->lock, 0);
          contend(&fixed), contend(&zeroed), contend(made);
        }";

    different_mutexes_do_not_exclude: Fails(NoRace), r"
        pthread_mutex_t locks[2];
        int x;
        void *add(void *at) { pthread_mutex_lock(locks + (long)at); x++; pthread_mutex_unlock(locks + (long)at); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, add, (void *)1); add(0); }";

    opposite_orders_deadlock: Fails(NoDeadlock), r"
        pthread_mutex_t a, b;
        void both(pthread_mutex_t *first, pthread_mutex_t *second) {
          pthread_mutex_lock(first), pthread_mutex_lock(second);
          pthread_mutex_unlock(second), pthread_mutex_unlock(first);
        }
        void *other(void *arg) { both(&b, &a); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, other, 0); both(&a, &b); }";

    a_normal_mutex_is_not_recursive: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        int main(void) { pthread_mutex_lock(&m); pthread_mutex_lock(&m); }";

    only_the_holder_unlocks: Fails(MutexHeld), r"
        pthread_mutex_t m;
        int main(void) {
          pthread_mutex_unlock(&m); // here
        }";

    a_freed_mutex_cannot_be_locked: Fails(ValidAccess), r"
        int main(void) {
          pthread_mutex_t *m = calloc(1, sizeof *m);
          free(m);
          pthread_mutex_lock(m); // here
        }";

    trylock_sees_an_empty_critical_section: Fails(Assertion), r"
        pthread_mutex_t m;
        void *touch(void *arg) { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, touch, 0);
          assert(pthread_mutex_trylock(&m) != EBUSY); // here
        }";

    a_held_mutex_is_busy: Safe, r"
        pthread_mutex_t m;
        struct timespec past;
        int main(void) {
          assert(!pthread_mutex_trylock(&m) && pthread_mutex_trylock(&m) == EBUSY);
          assert(pthread_mutex_timedlock(&m, &past) == ETIMEDOUT);
          pthread_mutex_unlock(&m);
          assert(!pthread_mutex_timedlock(&m, &past));
        }";

    a_recursive_mutex_counts: Safe, r"
        pthread_mutex_t m = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        void *probe(void *arg) {
          assert(pthread_mutex_trylock(&m) == EBUSY && pthread_mutex_unlock(&m) == EPERM);
          return 0;
        }
        int main(void) {
          pthread_t t;
          assert(!pthread_mutex_lock(&m) && !pthread_mutex_lock(&m) && !pthread_mutex_trylock(&m));
          assert(!pthread_mutex_unlock(&m) && !pthread_mutex_unlock(&m));
          pthread_create(&t, 0, probe, 0);
          pthread_join(t, 0);
          assert(!pthread_mutex_unlock(&m) && pthread_mutex_unlock(&m) == EPERM);
        }";

    a_kind_that_a_copy_would_lose_is_cut: Cut, r"
        pthread_mutex_t m;
        int main(void) {
          m = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
          m = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; // here
          pthread_mutex_lock(&m), pthread_mutex_lock(&m);
        }";

    an_error_checking_mutex_reports: Safe, r"
        pthread_cond_t c;
        int main(void) {
          pthread_mutex_t m;
          pthread_mutexattr_t attributes;
          int kind;
          pthread_mutexattr_init(&attributes);
          assert(pthread_mutexattr_settype(&attributes, 99) == EINVAL);
          pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
          pthread_mutexattr_gettype(&attributes, &kind);
          pthread_mutex_init(&m, &attributes);
          pthread_mutexattr_destroy(&attributes);
          assert(kind == PTHREAD_MUTEX_ERRORCHECK);
          assert(pthread_mutex_unlock(&m) == EPERM && pthread_cond_wait(&c, &m) == EPERM);
          assert(!pthread_mutex_lock(&m) && pthread_mutex_lock(&m) == EDEADLK);
          assert(pthread_mutex_trylock(&m) == EBUSY && !pthread_mutex_unlock(&m));
        }";

    spin_locks_exclude: Safe, r"
        pthread_spinlock_t lock;
        int x;
        void *add(void *arg) {
          pthread_spin_lock(&lock);
          x += pthread_spin_trylock(&lock) == EBUSY;
          pthread_spin_unlock(&lock);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
          pthread_create(&t, 0, add, 0);
          add(0);
          pthread_join(t, 0);
          assert(x == 2 && !pthread_spin_destroy(&lock));
        }";

    a_signal_without_a_waiter_is_lost: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        pthread_cond_t c = PTHREAD_COND_INITIALIZER;
        int main(void) { pthread_cond_signal(&c); pthread_mutex_lock(&m); pthread_cond_wait(&c, &m); }";

    a_wait_may_end_spuriously: Fails(Assertion), r"
        pthread_mutex_t m;
        pthread_cond_t c;
        int main(void) {
          pthread_mutex_lock(&m);
          pthread_cond_wait(&c, &m);
          assert(0); // here
        }";

    a_wait_needs_the_mutex: Fails(MutexHeld), r"
        pthread_mutex_t m;
        pthread_cond_t c;
        int main(void) {
          pthread_cond_wait(&c, &m); // here
        }";

    a_timed_wait_ends_with_the_mutex_held: Safe, r"
        pthread_mutex_t m;
        pthread_cond_t c;
        struct timespec past;
        int main(void) {
          pthread_mutex_lock(&m);
          while (pthread_cond_timedwait(&c, &m, &past) != ETIMEDOUT);
          assert(pthread_mutex_trylock(&m) == EBUSY && !pthread_cond_destroy(&c));
        }";

    a_broadcast_wakes_all: Safe, &two_waiters("go[0] = go[1] = 1; pthread_cond_broadcast(&c);", "0, 1");

    two_signals_wake_two: Safe,
        &two_waiters("go[0] = go[1] = 1; pthread_cond_signal(&c); pthread_cond_signal(&c);", "0, 1");

    a_signal_wakes_only_one: Fails(NoDeadlock),
        &two_waiters("go[0] = go[1] = 1; pthread_cond_signal(&c);", "0, 1");

    a_signal_may_pass_over_the_first_waiter: Fails(NoDeadlock),
        &two_waiters("go[0] = 1; pthread_cond_signal(&c);", "0");

    a_signal_may_pass_over_the_last_waiter: Fails(NoDeadlock),
        &two_waiters("go[1] = 1; pthread_cond_signal(&c);", "1");

    a_condition_variable_may_be_destroyed_once_all_are_woken: Safe,
        &two_waiters("go[0] = go[1] = 1; pthread_cond_broadcast(&c); pthread_cond_destroy(&c);", "0, 1");

    a_later_waiter_does_not_take_the_signal: Safe, r"
        pthread_mutex_t m;
        pthread_cond_t c;
        int turn;
        void *answer(void *arg) {
          pthread_mutex_lock(&m);
          turn = 1;
          pthread_cond_signal(&c);
          while (turn != 2) pthread_cond_wait(&c, &m);
          pthread_mutex_unlock(&m);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_mutex_lock(&m);
          pthread_create(&t, 0, answer, 0);
          while (turn != 1) pthread_cond_wait(&c, &m);
          turn = 2;
          pthread_cond_signal(&c);
          pthread_mutex_unlock(&m);
          pthread_join(t, 0);
        }";

    a_writer_excludes_readers: Safe, r"
        pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
        int x;
        void *look(void *arg) {
          pthread_rwlock_rdlock(&lock);
          assert(x % 2 == 0 && pthread_rwlock_trywrlock(&lock) == EBUSY);
          pthread_rwlock_unlock(&lock);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, look, 0);
          pthread_rwlock_wrlock(&lock);
          x++, x++;
          assert(pthread_rwlock_tryrdlock(&lock) == EBUSY);
          pthread_rwlock_unlock(&lock);
          look(0);
          pthread_join(t, 0);
          assert(!pthread_rwlock_trywrlock(&lock));
        }";

    readers_do_not_exclude_each_other: Fails(NoRace), r"
        pthread_rwlock_t lock;
        int x;
        void *add(void *arg) { pthread_rwlock_rdlock(&lock); x++; pthread_rwlock_unlock(&lock); return 0; }
        int main(void) { pthread_t t; pthread_rwlock_init(&lock, 0); pthread_create(&t, 0, add, 0); add(0); }";

    a_reader_cannot_upgrade: Fails(NoDeadlock), r"
        pthread_rwlock_t lock;
        int main(void) { pthread_rwlock_rdlock(&lock); pthread_rwlock_wrlock(&lock); }";

    a_barrier_orders_each_cycle: Safe, r"
        pthread_barrier_t barrier;
        int cells[2], serial;
        void *step(void *arg) {
          long me = (long)arg;
          cells[me] = 1;
          if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) serial++;
          assert(cells[!me] == 1);
          pthread_barrier_wait(&barrier);
          cells[me] = 2;
          assert(serial == 1);
          return 0;
        }
        int main(void) {
          pthread_t t;
          assert(pthread_barrier_init(&barrier, 0, 0) == EINVAL && !pthread_barrier_init(&barrier, 0, 2));
          pthread_create(&t, 0, step, (void *)1);
          step(0);
          pthread_barrier_destroy(&barrier);
          pthread_join(t, 0);
        }";

    a_barrier_waits_for_all: Fails(NoDeadlock), r"
        pthread_barrier_t barrier;
        int main(void) { pthread_barrier_init(&barrier, 0, 2); pthread_barrier_wait(&barrier); }";

    a_semaphore_counts_and_orders: Safe, r"
        sem_t s;
        struct timespec past;
        int x;
        void *give(void *arg) { x = 1; sem_post(&s); return 0; }
        int main(void) {
          pthread_t t;
          int value;
          sem_init(&s, 0, 2);
          assert(!sem_trywait(&s) && !sem_getvalue(&s, &value) && value == 1 && !sem_wait(&s));
          assert(sem_trywait(&s) == -1 && errno == EAGAIN);
          assert(sem_timedwait(&s, &past) == -1 && errno == ETIMEDOUT);
          pthread_create(&t, 0, give, 0);
          sem_wait(&s);
          assert(x == 1 && !sem_destroy(&s));
        }";

    an_empty_semaphore_blocks: Fails(NoDeadlock), r"
        sem_t s;
        int main(void) { sem_init(&s, 0, 1); sem_wait(&s); sem_wait(&s); }";
}

/// Two threads wait, in order, on `c` for their flags in `go`. Then `main` runs `wake`, and joins those listed.
fn two_waiters(wake: &str, joined: &str) -> String {
    format!(
        r"
        pthread_mutex_t m;
        pthread_cond_t c;
        sem_t arrived;
        int go[2];
        void *wait_for(void *flag) {{
          pthread_mutex_lock(&m);
          sem_post(&arrived);
          while (!*(int *)flag) pthread_cond_wait(&c, &m);
          pthread_mutex_unlock(&m);
          return 0;
        }}
        int main(void) {{
          pthread_t t[2];
          int joined[] = {{ {joined} }};
          sem_init(&arrived, 0, 0);
          for (int i = 0; i < 2; i++) pthread_create(t + i, 0, wait_for, go + i), sem_wait(&arrived);
          pthread_mutex_lock(&m);
          {wake}
          pthread_mutex_unlock(&m);
          for (int i = 0; i < sizeof joined / sizeof *joined; i++) pthread_join(t[joined[i]], 0);
        }}"
    )
}
