/* Sleep orders nothing and is never interrupted. All clocks are one, which never goes back, and moves on by up to
   18 hours between two readings. */

unsigned sleep(void) { return 0; }
int usleep(void) { return 0; }
int nanosleep(void) { return 0; }
int clock_nanosleep(void) { return 0; }

enum { BILLION = 1000000000 };

/* Only the address matters: it has the ghost slots. */
static char __seqc_clock;

static long __seqc_read_seconds(void) {
  __seqc_switch();
  unsigned long seconds = __seqc_ghost(&__seqc_clock, CLOCK_SECONDS) + __seqc_choose(16);
  __seqc_set_ghost(&__seqc_clock, CLOCK_SECONDS, seconds);
  return BILLION + seconds;
}

/* Fills in a timespec or a timeval, whose second member counts units of so many nanoseconds. */
static void __seqc_read_clock(long *now, unsigned long unit) {
  unsigned long seconds = __seqc_read_seconds();
  unsigned long nanoseconds = __seqc_choose(30);
  if (nanoseconds >= BILLION)
    nanoseconds -= BILLION;
  if (nanoseconds < __seqc_ghost(&__seqc_clock, CLOCK_NANOSECONDS))
    __seqc_set_ghost(&__seqc_clock, CLOCK_SECONDS, ++seconds - BILLION);
  __seqc_set_ghost(&__seqc_clock, CLOCK_NANOSECONDS, nanoseconds);
  now[0] = seconds;
  now[1] = nanoseconds / unit;
}

long time(long *result) {
  long seconds = __seqc_read_seconds();
  if (result)
    *result = seconds;
  return seconds;
}

long clock(void) { return __seqc_read_seconds() - BILLION; }

int clock_gettime(int clock, long *now) {
  __seqc_read_clock(now, 1);
  return 0;
}

int timespec_get(long *now, int base) {
  __seqc_read_clock(now, 1);
  return base;
}

int gettimeofday(long *now) {
  if (now)
    __seqc_read_clock(now, 1000);
  return 0;
}
