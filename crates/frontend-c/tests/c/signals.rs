//! Signals.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    a_handler_that_is_only_installed_changes_nothing: Safe, r"
        void handler(int number) { assert(0); }
        int main(void) {
          struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
          sigaddset(&action.sa_mask, SIGRTMAX);
          assert(!sigaction(SIGUSR1, &action, 0) && !sigaction(SIGUSR1, 0, &old));
          assert(old.sa_handler == handler && old.sa_flags & SA_RESTART && sigismember(&old.sa_mask, SIGRTMAX));
          assert(signal(SIGUSR1, SIG_IGN) == handler && !raise(SIGUSR1) && !raise(SIGCHLD));
          assert(signal(SIGKILL, handler) == SIG_ERR && errno == EINVAL);
        }";

    a_masked_signal_is_delivered_once_on_unmasking: Safe, r"
        int count;
        void handler(int number, siginfo_t *info, void *context) { count += info->si_signo == number; }
        int main(void) {
          sigset_t set, old, pending;
          sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, 0);
          sigemptyset(&set), sigaddset(&set, SIGUSR2);
          sigprocmask(SIG_BLOCK, &set, &old);
          raise(SIGUSR2), raise(SIGUSR2), sigpending(&pending);
          assert(!count && sigismember(&pending, SIGUSR2));
          sigprocmask(SIG_SETMASK, &old, 0);
          assert(count == 1);
        }";

    a_signal_without_a_handler_ends_the_process: NeverReturns, r"
        int main(void) { kill(getpid(), SIGTERM); assert(0); }";

    a_handler_splits_an_increment_of_its_own_thread: Fails(Assertion), r"
        int count, handled;
        void handler(int number) { count++; handled = 1; }
        void *worker(void *arg) { count++; return 0; }
        int main(void) {
          pthread_t thread;
          signal(SIGUSR1, handler);
          pthread_create(&thread, 0, worker, 0);
          pthread_kill(thread, SIGUSR1);
          pthread_join(thread, 0);
          assert(count == 1 + handled); // here
        }";

    a_mask_keeps_a_handler_out_of_a_critical_section: Safe, r"
        pthread_mutex_t m;
        sigset_t set;
        void handler(int number) { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); }
        void *worker(void *arg) {
          pthread_sigmask(SIG_BLOCK, &set, 0);
          handler(0);
          pthread_sigmask(SIG_UNBLOCK, &set, 0);
          return 0;
        }
        int main(void) {
          pthread_t thread;
          sigaddset(&set, SIGHUP);
          signal(SIGHUP, handler);
          pthread_create(&thread, 0, worker, 0);
          pthread_kill(thread, SIGHUP);
          pthread_join(thread, 0);
        }";

    a_handler_waits_for_its_own_thread: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        void handler(int number) { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); }
        void *worker(void *arg) { handler(0); return 0; }
        int main(void) {
          pthread_t thread;
          signal(SIGHUP, handler);
          pthread_create(&thread, 0, worker, 0);
          pthread_kill(thread, SIGHUP);
          pthread_join(thread, 0);
        }";

    a_handler_runs_while_its_thread_is_blocked: Safe, r"
        sem_t done;
        void handler(int number) { sem_post(&done); }
        void *worker(void *arg) { assert(!sem_wait(&done)); return 0; }
        int main(void) {
          pthread_t thread;
          sem_init(&done, 0, 0);
          signal(SIGUSR1, handler);
          pthread_create(&thread, 0, worker, 0);
          pthread_kill(thread, SIGUSR1);
          pthread_join(thread, 0);
        }";

    a_wait_fails_unless_the_handler_restarts_it: Fails(Assertion), r"
        sem_t never;
        void handler(int number) {}
        void *worker(void *arg) {
          sem_wait(&never);
          assert(errno != EINTR); // here
        }
        int main(void) {
          pthread_t thread;
          sem_init(&never, 0, 0);
          sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, 0);
          pthread_create(&thread, 0, worker, 0);
          pthread_kill(thread, SIGUSR1);
          pthread_join(thread, 0);
        }";

    a_thread_inherits_the_mask_and_waits_for_a_signal: Safe, r"
        sigset_t set;
        void *waiter(void *arg) {
          siginfo_t info;
          assert(sigwaitinfo(&set, &info) == SIGTERM && info.si_value.sival_ptr == &set);
          return 0;
        }
        int main(void) {
          pthread_t thread;
          sigaddset(&set, SIGTERM);
          pthread_sigmask(SIG_BLOCK, &set, 0);
          pthread_create(&thread, 0, waiter, 0);
          sigqueue(getpid(), SIGTERM, (union sigval){.sival_ptr = &set});
          pthread_join(thread, 0);
        }";

    a_signal_between_the_test_and_pause_is_lost: Fails(NoDeadlock), r"
        volatile sig_atomic_t rung;
        void handler(int number) { rung = 1; }
        int main(void) {
          signal(SIGALRM, handler);
          alarm(1);
          if (!rung) pause();
        }";

    sigsuspend_loses_no_signal: Safe, r"
        volatile sig_atomic_t rung;
        void handler(int number) { rung = 1; }
        int main(void) {
          sigset_t set, old;
          sigemptyset(&set), sigaddset(&set, SIGALRM);
          signal(SIGALRM, handler);
          sigprocmask(SIG_BLOCK, &set, &old);
          ualarm(100, 0);
          if (!rung) sigsuspend(&old);
          assert(rung && errno == EINTR);
        }";

    a_watchdog_hides_no_deadlock: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        int main(void) { alarm(10); pthread_mutex_lock(&m); pthread_mutex_lock(&m); }";

    what_a_handler_raises_comes_before_raise_returns: Safe, r"
        volatile int calls;
        void handler(int number) { if (++calls == 1) raise(number); }
        int main(void) { signal(SIGUSR1, handler), raise(SIGUSR1), assert(calls == 2); }";
}
