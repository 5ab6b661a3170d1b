//! `fork`, and what runs at exit.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    a_child_inherits_a_held_mutex: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        int entries;
        void take(void) { pthread_mutex_lock(&m); }
        void give(void) { pthread_mutex_unlock(&m); }
        void *record(void *arg) { take(); entries++; give(); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, record, 0);
          if (fork() == 0) { record(0); _exit(0); }
          wait(0);
          pthread_join(thread, 0);
          assert(entries == 1 && wait(0) == -1);
        }";

    handlers_hand_the_child_a_free_mutex: Safe, r"
        pthread_mutex_t m;
        int entries;
        void take(void) { pthread_mutex_lock(&m); }
        void give(void) { pthread_mutex_unlock(&m); }
        void *record(void *arg) { take(); entries++; give(); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_atfork(take, give, give);
          pthread_create(&thread, 0, record, 0);
          if (fork() == 0) { record(0); _exit(0); }
          wait(0);
          pthread_join(thread, 0);
          assert(entries == 1 && wait(0) == -1);
        }";

    the_child_races_with_no_thread_of_the_parent: Safe, r"
        int shared;
        void *worker(void *arg) { shared = 1; return 0; }
        int main(void) {
          pthread_t thread;
          pid_t parent = getpid();
          pthread_create(&thread, 0, worker, 0);
          if (!fork()) {
            shared = 2;
            assert(shared == 2 && getpid() != parent);
            _exit(0);
          }
          pthread_join(thread, 0);
          assert(shared == 1);
        }";

    the_status_of_a_child_is_cut: Cut, r"
        int main(void) {
          int status;
          if (fork()) wait(&status); // here
        }";

    handlers_run_in_reverse_and_then_destructors: Fails(Assertion), r"
        int order;
        void first(void) { order = order * 10 + 1; }
        void second(void) { order = order * 10 + 2; }
        __attribute__((destructor(200))) void third(void) { order = order * 10 + 3; }
        __attribute__((destructor(101))) void last(void) {
          assert(order != 213); // here
        }
        int main(void) { atexit(first); atexit(second); }";

    a_handler_at_exit_races_with_a_thread_that_still_runs: Fails(NoRace), r"
        int open = 1;
        void shut(void) { open = 0; }
        void *worker(void *arg) { return open ? arg : 0; }
        int main(void) {
          pthread_t thread;
          atexit(shut);
          pthread_create(&thread, 0, worker, 0);
          exit(0);
        }";

    the_last_thread_runs_the_handlers: Fails(Assertion), r"
        int done;
        void report(void) {
          assert(done);
          assert(0); // here
        }
        void *worker(void *arg) { done = 1; return 0; }
        int main(void) {
          pthread_t thread;
          atexit(report);
          pthread_create(&thread, 0, worker, 0);
          pthread_exit(0);
        }";

    a_quick_exit_runs_only_its_own_handlers: NeverReturns, r"
        void never(void) { assert(0); }
        int main(void) { atexit(never); quick_exit(0); }";
}
