//! The life of a synchronisation object, and the kinds of read-write lock.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    each_object_may_live_twice: Safe, r"
        struct { pthread_mutex_t m; pthread_cond_t c; pthread_rwlock_t l; sem_t s; pthread_spinlock_t p; } *all;
        int main(void) {
          all = malloc(sizeof *all);
          for (int i = 0; i < 2; i++) {
            pthread_mutex_init(&all->m, 0), pthread_cond_init(&all->c, 0), pthread_rwlock_init(&all->l, 0);
            sem_init(&all->s, 0, 1), pthread_spin_init(&all->p, 0);
            pthread_mutex_lock(&all->m), pthread_cond_signal(&all->c), pthread_mutex_unlock(&all->m);
            pthread_rwlock_rdlock(&all->l), sem_wait(&all->s), pthread_rwlock_unlock(&all->l);
            pthread_spin_lock(&all->p), pthread_spin_unlock(&all->p);
            pthread_mutex_destroy(&all->m), pthread_cond_destroy(&all->c), pthread_rwlock_destroy(&all->l);
            sem_destroy(&all->s), pthread_spin_destroy(&all->p);
          }
          all->m = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
          memset(&all->c, 0, sizeof all->c);
          assert(!pthread_mutex_lock(&all->m) && !pthread_cond_broadcast(&all->c));
        }";

    malloc_gives_no_mutex: Fails(ValidCall), r"
        int main(void) {
          pthread_mutex_lock(malloc(sizeof(pthread_mutex_t))); // here
        }";

    zeros_are_no_semaphore: Fails(ValidCall), r"
        sem_t s;
        int main(void) {
          sem_wait(&s); // here
        }";

    a_destroyed_lock_is_none: Fails(ValidCall), r"
        pthread_rwlock_t l;
        int main(void) {
          pthread_rwlock_destroy(&l);
          pthread_rwlock_tryrdlock(&l); // here
        }";

    init_may_come_while_a_thread_holds_the_mutex: Fails(ValidCall), r"
        pthread_mutex_t m;
        void *worker(void *arg) { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, worker, 0);
          pthread_mutex_init(&m, 0); // here
        }";

    init_races_with_a_use: Fails(NoRace), r"
        pthread_cond_t c;
        void *worker(void *arg) { pthread_cond_signal(&c); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, worker, 0);
          pthread_cond_init(&c, 0);
        }";

    a_destroyed_semaphore_is_none: Fails(ValidCall), r"
        sem_t s;
        void *worker(void *arg) {
          sem_wait(&s); // here
        }
        int main(void) {
          pthread_t thread;
          sem_init(&s, 0, 0);
          sem_destroy(&s);
          pthread_create(&thread, 0, worker, 0);
          pthread_join(thread, 0);
        }";

    a_bad_deadline_is_refused: Safe, r"
        pthread_mutex_t m;
        pthread_cond_t c;
        pthread_rwlock_t l;
        int main(void) {
          struct timespec late = {0, 1000000000}, early = {0, -1};
          sem_t s;
          sem_init(&s, 0, 1);
          assert(!pthread_mutex_timedlock(&m, &late) && pthread_mutex_timedlock(&m, &late) == EINVAL);
          assert(pthread_cond_timedwait(&c, &m, &early) == EINVAL && pthread_rwlock_timedrdlock(&l, &late) == EINVAL);
          assert(sem_timedwait(&s, &late) == -1 && errno == EINVAL);
        }";

    a_writer_that_asks_again_is_told: Safe, r"
        pthread_rwlock_t l;
        int main(void) {
          pthread_rwlock_wrlock(&l);
          assert(pthread_rwlock_rdlock(&l) == EDEADLK && pthread_rwlock_wrlock(&l) == EDEADLK);
          assert(pthread_rwlock_tryrdlock(&l) == EBUSY);
        }";

    a_second_read_waits_behind_a_preferred_writer: Fails(NoDeadlock), r"
        pthread_rwlock_t l = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
        void *writer(void *arg) { pthread_rwlock_wrlock(&l); pthread_rwlock_unlock(&l); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_rwlock_rdlock(&l);
          pthread_create(&thread, 0, writer, 0);
          pthread_rwlock_rdlock(&l);
        }";

    a_cycle_runs_through_the_second_reader_beside_a_running_thread: Fails(NoDeadlock), r"
        pthread_rwlock_t l;
        pthread_mutex_t m;
        void *reader(void *arg) { pthread_rwlock_rdlock(&l); pthread_mutex_lock(&m); return 0; }
        void *writer(void *arg) { pthread_mutex_lock(&m); pthread_rwlock_wrlock(&l); return 0; }
        int main(void) {
          static pthread_cond_t busy;
          pthread_t first, second;
          pthread_rwlock_rdlock(&l);
          pthread_create(&first, 0, reader, 0);
          pthread_create(&second, 0, writer, 0);
          for (;;) pthread_cond_signal(&busy);
        }";

    a_copy_of_a_held_lock_is_cut: Cut, r"
        struct queue { int size; pthread_mutex_t locks[2]; } queue, copy;
        int main(void) {
          copy = queue;
          pthread_mutex_lock(queue.locks + 1);
          copy = queue; // here
        }";

    a_held_lock_may_not_be_overwritten: Fails(ValidCall), r"
        pthread_rwlock_t lock;
        int main(void) {
          pthread_rwlock_rdlock(&lock);
          lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER; // here
        }";

    except_in_the_child_of_a_fork: Safe, r"
        pthread_mutex_t m;
        int main(void) {
          pthread_mutex_lock(&m);
          if (fork()) return 0;
          m = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
          pthread_mutex_lock(&m), _exit(0);
        }";

    a_deleted_key_has_no_value: Safe, r"
        int main(void) {
          pthread_key_t key;
          pthread_key_create(&key, 0), pthread_setspecific(key, &key), pthread_key_delete(key);
          assert(!pthread_getspecific(key) && pthread_setspecific(key, 0) && pthread_key_delete(key));
        }";

    an_initialiser_renews_a_lock_where_blocks_keep_their_locals: Safe, r"
        int main(void) {
          jmp_buf start;
          if (!setjmp(start)) longjmp(start, 1);
          for (int i = 0; i < 2; i++) {
            pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
            assert(!pthread_mutex_trylock(&m));
          }
        }";
}
