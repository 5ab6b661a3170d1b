/* What cuts a wait short. */

enum { CANCELS = 1, FAILS = 2, RESTARTS = 4 };

static void __seqc_cancellation_point(void) {}
static int __seqc_is_interrupted(int how) { return 0; }
static int __seqc_attend(int how) { return 0; }
