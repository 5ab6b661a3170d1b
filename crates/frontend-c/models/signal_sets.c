/* Sets of signals. Signal n is bit n - 1, both in the models and at the start of a sigset_t. */

typedef unsigned long long signal_set;

enum { SIGKILL = 9, SIGALRM = 14, SIGCHLD = 17, SIGCONT = 18, SIGSTOP = 19, SIGTTOU = 22, SIGURG = 23, SIGWINCH = 28 };
/* glibc keeps the two before SIGRTMIN for itself. */
enum { SIGRTMIN = 34, SIGRTMAX = 64 };

static signal_set __seqc_only(int number) { return 1ull << (number - 1 & 63); }
static int __seqc_is_signal(unsigned number) { return number - 1 < SIGRTMAX && number - (SIGRTMIN - 2) >= 2; }

/* A set takes a slot and the next, since one may have only 32 bits. */
static signal_set __seqc_signals(void *address, int slot) {
  return __seqc_ghost(address, slot) | (signal_set)__seqc_ghost(address, slot + 1) << 32;
}

static void __seqc_set_signals(void *address, int slot, signal_set set) {
  __seqc_set_ghost(address, slot, (unsigned)set);
  __seqc_set_ghost(address, slot + 1, set >> 32);
}

/* Any member of a set that has one. */
static int __seqc_any_signal(signal_set set) {
  if (set & (set - 1)) {
    signal_set later = set & ~0ull << __seqc_choose(6);
    set = later ? later : set;
  }
  set &= -set;
  return 1 + ((unsigned)set ? __seqc_bit_position(set) : 32 + __seqc_bit_position(set >> 32));
}

int sigemptyset(signal_set *set) {
  *set = 0;
  return 0;
}

int sigfillset(signal_set *set) {
  *set = ~(__seqc_only(SIGRTMIN - 2) | __seqc_only(SIGRTMIN - 1));
  return 0;
}

int sigaddset(signal_set *set, int number) {
  if (!__seqc_is_signal(number))
    return __seqc_fail_with(EINVAL);
  *set |= __seqc_only(number);
  return 0;
}

int sigdelset(signal_set *set, int number) {
  if (!__seqc_is_signal(number))
    return __seqc_fail_with(EINVAL);
  *set &= ~__seqc_only(number);
  return 0;
}

int sigismember(signal_set *set, unsigned number) {
  return number - 1 < SIGRTMAX ? (*set & __seqc_only(number)) != 0 : __seqc_fail_with(EINVAL);
}

int sigisemptyset(signal_set *set) { return !*set; }
int __libc_current_sigrtmin(void) { return SIGRTMIN; }
int __libc_current_sigrtmax(void) { return SIGRTMAX; }
