//! Futexes, and the other calls of `syscall`.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

macro_rules! with_futexes {
    ($program:literal) => {
        concat!(
            "#include <linux/futex.h>
            #include <sys/syscall.h>
            #define futex(word, op, ...) syscall(SYS_futex, word, FUTEX_##op, __VA_ARGS__)
            #define FAILS(call, error) assert((call) == -1 && errno == error)
            atomic_int word, other;
            pthread_t t, u;",
            $program
        )
    };
}

cases! {
    a_lock_on_a_futex_excludes: Safe, with_futexes!(r"
        int total;
        void *add(void *arg) {
          int free = 0;
          if (!atomic_compare_exchange_strong(&word, &free, 1))
            while (atomic_exchange(&word, 2)) futex(&word, WAIT_PRIVATE, 2, NULL);
          total++;
          if (atomic_exchange(&word, 0) == 2) futex(&word, WAKE_PRIVATE, 1);
          return 0;
        }
        int main(void) {
          pthread_create(&t, 0, add, 0), pthread_create(&u, 0, add, 0);
          add(0);
          pthread_join(t, 0), pthread_join(u, 0);
          assert(total == 3);
        }");

    futex_errors: Safe, with_futexes!(r"
        int main(void) {
          struct timespec soon = {0, 1}, bad = {0, 1000000000};
          FAILS(futex(&word, WAIT, 1, NULL), EAGAIN);
          FAILS(futex(&word, WAIT, 0, &bad), EINVAL);
          FAILS(futex(&word, WAIT_BITSET, 0, NULL, NULL, 0), EINVAL);
          FAILS(futex(&word, WAKE_BITSET, 1, NULL, NULL, 0), EINVAL);
          FAILS(futex(&word, CMP_REQUEUE, 1, 1L, &other, 5), EAGAIN);
          FAILS(futex(&word, REQUEUE, -1, 1L, &other), EINVAL);
          while (!futex(&word, WAIT, 0, &soon)) {}
          assert(errno == ETIMEDOUT && futex(&word, WAKE, 1) == 0);
        }");

    a_futex_wait_may_end_for_no_reason: Fails(Assertion), with_futexes!(r"
        int main(void) {
          futex(&word, WAIT, 0, NULL);
          assert(0); // here
        }");

    a_wake_before_the_store_is_lost: Fails(NoDeadlock), with_futexes!(r"
        void *set(void *arg) { futex(&word, WAKE, 1); word = 1; return 0; }
        int main(void) { pthread_create(&t, 0, set, 0); while (!word) futex(&word, WAIT, 0, NULL); }");

    a_private_wake_misses_a_shared_wait: Fails(NoDeadlock), with_futexes!(r"
        void *set(void *arg) { word = 1; futex(&word, WAKE_PRIVATE, 1); return 0; }
        int main(void) { pthread_create(&t, 0, set, 0); while (!word) futex(&word, WAIT, 0, NULL); }");

    one_wake_is_too_few_for_two: Fails(NoDeadlock), with_futexes!(r"
        void *sleeper(void *arg) { while (!word) futex(&word, WAIT, 0, NULL); return 0; }
        int main(void) {
          pthread_create(&t, 0, sleeper, 0), pthread_create(&u, 0, sleeper, 0);
          word = 1;
          futex(&word, WAKE, 1);
          pthread_join(t, 0), pthread_join(u, 0);
        }");

    a_wake_takes_as_many_as_it_is_told: Safe, with_futexes!(r"
        void *sleeper(void *arg) { while (!word) futex(&word, WAIT, 0, NULL); return 0; }
        int main(void) {
          pthread_t v;
          pthread_create(&t, 0, sleeper, 0), pthread_create(&u, 0, sleeper, 0), pthread_create(&v, 0, sleeper, 0);
          word = 1;
          assert(futex(&word, WAKE, 2) <= 2 && futex(&word, WAKE, INT_MAX) <= 1);
          pthread_join(t, 0), pthread_join(u, 0), pthread_join(v, 0);
        }");

    a_bitset_selects_the_waiters: Safe, with_futexes!(r"
        void *sleeper(void *arg) { while (!word) futex(&word, WAIT_BITSET, 0, NULL, NULL, 6); return 0; }
        int main(void) {
          pthread_create(&t, 0, sleeper, 0);
          word = 1;
          assert(futex(&word, WAKE_BITSET, 1, NULL, NULL, 9) == 0);
          futex(&word, WAKE_BITSET, 1, NULL, NULL, 3);
          pthread_join(t, 0);
        }");

    requeued_waiters_wake_at_the_other_word: Safe, with_futexes!(r"
        void *sleeper(void *arg) { while (!word) futex(&word, WAIT, 0, NULL); return 0; }
        int main(void) {
          pthread_create(&t, 0, sleeper, 0), pthread_create(&u, 0, sleeper, 0);
          word = 1;
          assert(futex(&word, CMP_REQUEUE, 1, (long)INT_MAX, &other, 1) <= 2);
          assert(futex(&word, WAKE, 1) == 0);
          futex(&other, WAKE, 1);
          pthread_join(t, 0), pthread_join(u, 0);
          assert(futex(&other, WAKE, 1) == 0);
        }");

    a_wake_may_follow_the_free: Safe, with_futexes!(r"
        int main(void) { int *gone = calloc(1, 4); free(gone); assert(futex(gone, WAKE_PRIVATE, 1) == 0); }");

    priority_inheritance_is_cut: Cut, with_futexes!(r"
        int main(void) {
          futex(&word, LOCK_PI, 0, NULL); // here
        }");

    an_unknown_system_call_is_cut: Cut, with_futexes!(r"
        int main(void) {
          syscall(SYS_getppid); // here
        }");

    threads_have_identifiers_of_their_own: Safe, with_futexes!(r"
        void *identify(void *arg) { assert(gettid() == syscall(SYS_gettid)); return (void *)(long)gettid(); }
        int main(void) {
          void *one, *two;
          pthread_create(&t, 0, identify, 0), pthread_create(&u, 0, identify, 0);
          pthread_join(t, &one), pthread_join(u, &two);
          assert(one != two && (long)one != getpid() && gettid() == syscall(SYS_getpid));
        }");

    system_calls_have_their_numbers: Safe, with_futexes!(r#"
        int main(void) {
          int ends[2];
          char byte;
          assert(!syscall(SYS_sched_yield) && !syscall(SYS_pipe2, ends, 0));
          assert(syscall(SYS_write, ends[1], "x", 1L) == 1 && syscall(SYS_read, ends[0], &byte, 1L) == 1);
          assert(byte == 'x' && !syscall(SYS_close, ends[0]) && syscall(SYS_eventfd2, 0, 0) == ends[0]);
          FAILS(syscall(SYS_getrandom, &byte, 1L, 64), EINVAL);
          FAILS(syscall(SYS_membarrier, 0, 7), EINVAL);
          assert(syscall(SYS_io_uring_setup, 0, NULL) == -1);
        }"#);
}
