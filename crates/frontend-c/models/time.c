/* Sleep orders nothing. All clocks are one, which never goes back, and moves on by up to 18 hours between two
   readings. */

enum { BILLION = 1000000000 };

/* Gives whether a handler cuts it short. */
static int __seqc_doze(void) {
  __seqc_cancellation_point();
  return __seqc_attend(CANCELS | FAILS);
}

unsigned sleep(unsigned seconds) { return __seqc_doze() ? __seqc_errno = EINTR, between(0, seconds) : 0; }
int usleep(void) { return __seqc_doze() ? __seqc_fail_with(EINTR) : 0; }

int clock_nanosleep(int clock, int is_absolute, const long *length, long *left) {
  long seconds = length[0], nanoseconds = length[1];
  if (seconds < 0 || nanoseconds < 0 || nanoseconds >= BILLION)
    return EINVAL;
  if (!__seqc_doze())
    return 0;
  if (left && !is_absolute) {
    long whole = between(0, seconds);
    left[0] = whole;
    left[1] = between(0, whole < seconds ? BILLION - 1 : nanoseconds);
  }
  return EINTR;
}

int nanosleep(const long *length, long *left) {
  int error = clock_nanosleep(0, 0, length, left);
  return error ? __seqc_fail_with(error) : 0;
}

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

/* The processor's time has a count of its own, in microseconds. On i386 it moves by less, since it wraps so soon. */
long clock(void) {
  __seqc_switch();
  unsigned long ticks = __seqc_ghost(&__seqc_clock, CLOCK_TICKS) + __seqc_choose(sizeof ticks == 8 ? 36 : 28);
  __seqc_set_ghost(&__seqc_clock, CLOCK_TICKS, ticks);
  return ticks;
}

/* A nanosecond, or a tick of the kernel for the two coarse clocks. */
int clock_getres(int clock, long *resolution) {
  if (resolution) {
    resolution[0] = 0;
    resolution[1] = clock == 5 || clock == 6 ? between(1, 10) * 1000000 : 1;
  }
  return 0;
}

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
