/* The end of the process, and the ways of moving control that are not modelled. */

/* None of these is a bug, whatever the status. */
void exit(void) { __seqc_assume(0); }
void _exit(void) { __seqc_assume(0); }
void _Exit(void) { __seqc_assume(0); }
void quick_exit(void) { __seqc_assume(0); }
void abort(void) { __seqc_assume(0); }
void err(void) { __seqc_assume(0); }
void errx(void) { __seqc_assume(0); }

/* What the assert macros of the C libraries call. */
void __assert_fail(void) {
  __seqc_assert(0);
  __seqc_assume(0);
}

void __assert_perror_fail(void) { __assert_fail(); }
void __assert(void) { __assert_fail(); }
void __assert_rtn(void) { __assert_fail(); }

/* For a program that does not include <assert.h>. */
void assert(_Bool condition) {
  if (!condition)
    __assert_fail();
}

void atexit(void) { __seqc_unmodelled("a handler that runs at exit"); }
void at_quick_exit(void) { atexit(); }
void on_exit(void) { atexit(); }

void fork(void) { __seqc_unmodelled("a second process"); }
void vfork(void) { fork(); }

/* A setjmp that nothing jumps to just returns. */
int setjmp(void) { return 0; }
int _setjmp(void) { return 0; }
int sigsetjmp(void) { return 0; }
int __sigsetjmp(void) { return 0; }
int __sigsetjmp_cancel(void) { return 0; }

void longjmp(void) { __seqc_unmodelled("longjmp"); }
void _longjmp(void) { longjmp(); }
void siglongjmp(void) { longjmp(); }
void __longjmp_chk(void) { longjmp(); }
void __pthread_unwind_next(void) { longjmp(); }

void setcontext(void) { __seqc_unmodelled("a switch of user contexts"); }
void swapcontext(void) { setcontext(); }

void raise(void) { __seqc_unmodelled("signals"); }
void alarm(void) { raise(); }
void kill(void) { raise(); }
void pause(void) { raise(); }
void pthread_kill(void) { raise(); }
void setitimer(void) { raise(); }
void sigaction(void) { raise(); }
void signal(void) { raise(); }
void __sysv_signal(void) { raise(); }
void sigsuspend(void) { raise(); }
void sigwait(void) { raise(); }
void timer_create(void) { raise(); }

/* Until a thread is cancelled, its settings for that make no difference. */
void pthread_cancel(void) { __seqc_unmodelled("the cancellation of a thread"); }
void pthread_testcancel(void) {}

static _Thread_local int __seqc_cancel_state, __seqc_cancel_type;

int pthread_setcancelstate(int state, int *old) {
  if (old)
    *old = __seqc_cancel_state;
  __seqc_cancel_state = state;
  return 0;
}

int pthread_setcanceltype(int type, int *old) {
  if (old)
    *old = __seqc_cancel_type;
  __seqc_cancel_type = type;
  return 0;
}
