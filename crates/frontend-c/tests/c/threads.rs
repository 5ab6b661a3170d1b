//! The lives of threads, and their own storage.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    an_increment_can_be_lost: Fails(Assertion), r"
        int x;
        void *add(void *arg) { x = x + 1; return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, add, 0);
          x++;
          pthread_join(t, 0);
          assert(x == 2); // here
        }";

    unordered_accesses_race: Fails(NoRace), r"
        int x;
        void *set(void *arg) { x = 1; return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, set, 0); return x; }";

    neighbouring_members_and_elements_do_not_race: Safe, r"
        struct { char a, b; int cells[2]; } s;
        void *set(void *at) { s.a = 1; s.cells[(long)at] = 1; return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, set, (void *)1);
          s.b = s.cells[0] = 2;
          pthread_join(t, 0);
          assert(s.a + s.b + s.cells[0] + s.cells[1] == 6);
        }";

    neighbouring_bit_fields_race: Fails(NoRace), r"
        struct { unsigned a : 3, b : 3; } s;
        void *set(void *arg) { s.a = 1; return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, set, 0); s.b = 1; }";

    a_struct_is_not_copied_in_one_step: Fails(Assertion), r"
        struct pair { int a, b; } shared;
        void *set(void *arg) { shared = (struct pair){1, 1}; return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, set, 0);
          struct pair seen = shared;
          assert(seen.a == seen.b); // here
        }";

    a_local_is_shared_once_its_address_is: Fails(NoRace), r"
        void *set(void *cell) { *(int *)cell = 1; return 0; }
        int main(void) {
          int cell = 0;
          pthread_t t;
          pthread_create(&t, 0, set, &cell);
          cell = 2;
          pthread_join(t, 0);
        }";

    a_write_before_an_endless_loop_is_seen: Fails(Assertion), r"
        int x;
        void *spin(void *arg) { x = 1; for (;;); }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, spin, 0);
          assert(!x); // here
        }";

    a_write_before_exit_is_seen: Fails(Assertion), r"
        int x;
        void *look(void *arg) {
          assert(!x); // here
          return 0;
        }
        int main(void) { pthread_t t; pthread_create(&t, 0, look, 0); x = 1; exit(0); }";

    join_gives_the_result: Safe, r"
        void leave(long value) { pthread_exit((void *)value); }
        void *twice(void *arg) { if (arg == (void *)2) leave(40); return (void *)(2 * (long)arg); }
        void *boxed(void *arg) { int *box = malloc(sizeof *box); *box = 7; return box; }
        int main(void) {
          pthread_t t[3];
          void *result[3];
          for (long i = 0; i < 3; i++) assert(!pthread_create(&t[i], 0, i ? twice : boxed, (void *)i));
          for (int i = 0; i < 3; i++) assert(!pthread_join(t[i], &result[i]));
          assert(*(int *)result[0] == 7 && result[1] == (void *)2 && result[2] == (void *)40);
        }";

    a_thread_knows_itself: Safe, r"
        pthread_t first, second;
        void *compare(void *arg) {
          assert(pthread_equal(pthread_self(), second) && !pthread_equal(first, second));
          assert(pthread_join(pthread_self(), 0) == EDEADLK);
          return 0;
        }
        int main(void) {
          first = pthread_self();
          pthread_create(&second, 0, compare, 0);
          pthread_join(second, 0);
        }";

    others_go_on_when_main_exits_its_thread: Fails(Assertion), r"
        void *outlive(void *parent) {
          void *result;
          pthread_join((pthread_t)parent, &result);
          assert(result != (void *)5); // here
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, outlive, (void *)pthread_self());
          pthread_exit((void *)5);
        }";

    returning_from_main_is_no_deadlock: Safe, r"
        sem_t never;
        void *idle(void *arg) { sem_wait(&never); return 0; }
        int main(void) { pthread_t t; sem_init(&never, 0, 0); pthread_create(&t, 0, idle, 0); pthread_detach(t); }";

    a_thread_is_joined_once: Fails(ValidCall), r"
        void *idle(void *arg) { return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, idle, 0);
          pthread_join(t, 0);
          pthread_join(t, 0); // here
        }";

    a_thread_that_starts_detached_is_not_joined: Fails(ValidCall), r"
        void *idle(void *arg) { return 0; }
        int main(void) {
          pthread_t t;
          pthread_attr_t attributes;
          int state;
          pthread_attr_init(&attributes);
          pthread_attr_setstacksize(&attributes, 1 << 20);
          pthread_create(&t, &attributes, idle, 0);
          pthread_join(t, 0);
          pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
          pthread_attr_getdetachstate(&attributes, &state);
          assert(state == PTHREAD_CREATE_DETACHED);
          pthread_create(&t, &attributes, idle, 0);
          pthread_join(t, 0); // here
        }";

    once_runs_once_and_before_all_return: Safe, r"
        pthread_once_t once = PTHREAD_ONCE_INIT;
        int runs;
        void count(void) { runs++; }
        void *use(void *arg) { pthread_once(&once, count); assert(runs == 1); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, use, 0); use(0); pthread_join(t, 0); }";

    each_thread_has_its_own_variables: Safe, r"
        __thread int own = 5;
        _Thread_local int zero[2];
        void *use(void *arg) {
          int *p = &own;
          assert(++*p == 6 && zero[1]++ == 0);
          errno = (long)arg;
          assert(errno == (long)arg);
          return 0;
        }
        int main(void) { pthread_t t; pthread_create(&t, 0, use, (void *)1); use(0); pthread_join(t, 0); }";

    keys_have_a_value_in_each_thread_and_destructors: Safe, r"
        pthread_key_t plain, owned;
        int destroyed;
        void destroy(void *value) {
          assert(!pthread_getspecific(owned));
          destroyed += (long)value;
          if (value == (void *)2) pthread_setspecific(owned, (void *)10);
        }
        void *use(void *arg) {
          assert(!pthread_getspecific(plain));
          pthread_setspecific(plain, (void *)1);
          pthread_setspecific(owned, (void *)2);
          assert(pthread_getspecific(plain) == (void *)1);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_key_create(&plain, 0);
          pthread_key_create(&owned, destroy);
          pthread_setspecific(plain, &t);
          pthread_create(&t, 0, use, 0);
          pthread_join(t, 0);
          assert(destroyed == 12 && pthread_getspecific(plain) == &t);
          assert(!pthread_key_delete(owned));
        }";

    popping_a_cleanup_handler_runs_it: Safe, r"
        void set(void *flag) { *(int *)flag = 1; }
        int main(void) {
          int flag = 0;
          pthread_cleanup_push(set, &flag);
          pthread_cleanup_pop(1);
          assert(flag);
        }";

    c11_threads_work_alike: Safe, r"
        mtx_t lock;
        cnd_t changed;
        tss_t key;
        once_flag once = ONCE_FLAG_INIT;
        int ready;
        void make_key(void) { assert(tss_create(&key, 0) == thrd_success); }
        int announce(void *arg) {
          call_once(&once, make_key);
          tss_set(key, &ready);
          mtx_lock(&lock);
          assert(mtx_trylock(&lock) == thrd_success);
          *(int *)tss_get(key) = 1;
          cnd_signal(&changed);
          mtx_unlock(&lock);
          mtx_unlock(&lock);
          return -3;
        }
        int main(void) {
          thrd_t t;
          int result;
          mtx_init(&lock, mtx_plain | mtx_recursive);
          cnd_init(&changed);
          assert(thrd_create(&t, announce, 0) == thrd_success);
          mtx_lock(&lock);
          while (!ready) cnd_wait(&changed, &lock);
          mtx_unlock(&lock);
          assert(!thrd_equal(t, thrd_current()));
          assert(thrd_join(t, &result) == thrd_success && result == -3);
          cnd_destroy(&changed);
          mtx_destroy(&lock);
        }";
}
