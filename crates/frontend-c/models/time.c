/* Sleep orders nothing. The clocks keep one time, which never goes back, and moves on by up to 18 hours between two
   readings. */

enum { BILLION = 1000000000 };

/* Only the address matters: it has the ghost slots. */
static char __seqc_clock;

static int __seqc_reads_clock(void) {
  return __seqc_uses("time") || __seqc_uses("clock_gettime") || __seqc_uses("gettimeofday") || __seqc_uses("timespec_get");
}

/* The seconds that a clock shows at the start. The date is later than the time since the machine was started. */
static long __seqc_epoch(int clock) {
  enum { REALTIME, REALTIME_COARSE = 5, REALTIME_ALARM = 8, TAI = 11 };
  return clock == REALTIME || clock == REALTIME_COARSE || clock == REALTIME_ALARM || clock == TAI ? BILLION : 1;
}

/* It is this long after the start, or later. */
static void __seqc_pass(long seconds, unsigned long nanoseconds) {
  long now = __seqc_ghost(&__seqc_clock, CLOCK_SECONDS);
  if (seconds > now || seconds == now && nanoseconds > __seqc_ghost(&__seqc_clock, CLOCK_NANOSECONDS)) {
    __seqc_set_ghost(&__seqc_clock, CLOCK_SECONDS, seconds);
    __seqc_set_ghost(&__seqc_clock, CLOCK_NANOSECONDS, nanoseconds);
  }
}

/* The end of a timed wait. A deadline that is decades away stands for none, and leaves the clock alone. */
static int __seqc_time_out(int clock, const long *deadline) {
  if (__seqc_reads_clock() && deadline[0] > 0 && deadline[0] - __seqc_epoch(clock) < BILLION)
    __seqc_pass(deadline[0] - __seqc_epoch(clock), deadline[1]);
  return ETIMEDOUT;
}

/* Gives whether a handler cuts it short. Otherwise the clock moves on by so much from its latest reading. */
static int __seqc_doze(unsigned long seconds, unsigned long nanoseconds) {
  if (__seqc_reads_clock()) {
    __seqc_switch();
    seconds += __seqc_ghost(&__seqc_clock, CLOCK_SECONDS);
    nanoseconds += __seqc_ghost(&__seqc_clock, CLOCK_NANOSECONDS);
    __seqc_switch();
  }
  __seqc_cancellation_point();
  if (__seqc_attend(CANCELS | FAILS))
    return 1;
  if (__seqc_reads_clock())
    __seqc_pass(seconds + (nanoseconds >= BILLION), nanoseconds >= BILLION ? nanoseconds - BILLION : nanoseconds);
  return 0;
}

unsigned sleep(unsigned seconds) { return __seqc_doze(seconds, 0) ? __seqc_errno = EINTR, between(0, seconds) : 0; }
int usleep(unsigned n) { return __seqc_doze(n / 1000000, n % 1000000 * 1000) ? __seqc_fail_with(EINTR) : 0; }

int clock_nanosleep(int clock, int is_absolute, const long *length, long *left) {
  long seconds = length[0], nanoseconds = length[1];
  if (seconds < 0 || nanoseconds < 0 || nanoseconds >= BILLION)
    return EINVAL;
  if (!__seqc_doze(is_absolute ? 0 : seconds, is_absolute ? 0 : nanoseconds)) {
    if (is_absolute && __seqc_reads_clock())
      __seqc_pass(seconds - __seqc_epoch(clock), nanoseconds);
    return 0;
  }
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

static long __seqc_read_seconds(void) {
  __seqc_switch();
  unsigned long seconds = __seqc_ghost(&__seqc_clock, CLOCK_SECONDS) + __seqc_choose(16);
  __seqc_set_ghost(&__seqc_clock, CLOCK_SECONDS, seconds);
  return seconds;
}

/* Fills in a timespec or a timeval, whose second member counts units of so many nanoseconds. */
static void __seqc_read_clock(int clock, long *now, unsigned long unit) {
  unsigned long seconds = __seqc_read_seconds();
  unsigned long nanoseconds = __seqc_choose(30);
  if (nanoseconds >= BILLION)
    nanoseconds -= BILLION;
  if (nanoseconds < __seqc_ghost(&__seqc_clock, CLOCK_NANOSECONDS))
    __seqc_set_ghost(&__seqc_clock, CLOCK_SECONDS, ++seconds);
  __seqc_set_ghost(&__seqc_clock, CLOCK_NANOSECONDS, nanoseconds);
  now[0] = __seqc_epoch(clock) + seconds;
  now[1] = nanoseconds / unit;
}

long time(long *result) {
  long seconds = __seqc_epoch(0) + __seqc_read_seconds();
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
  __seqc_read_clock(clock, now, 1);
  return 0;
}

int timespec_get(long *now, int base) {
  __seqc_read_clock(0, now, 1);
  return base;
}

int gettimeofday(long *now) {
  if (now)
    __seqc_read_clock(0, now, 1000);
  return 0;
}
