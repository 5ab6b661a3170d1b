/* Dates. Local time is ahead of UTC by any number of quarters of an hour from -12 to 14 hours, the same all year. */

unsigned long __seqc_format_time(char *to, unsigned long size, unsigned long at, const char *format, const void *date);

struct __seqc_date {
  int second, minute, hour, day, month, year, weekday, day_of_year, is_summer;
  long offset;
  const char *zone;
};

enum { DAY = 86400, DAYS_IN_400_YEARS = 146097, DAYS_IN_4_YEARS = 1461 };

/* Years are counted from 1 March, so that a leap day is the last, and from so long ago that none is negative. */
static const long long FIRST_YEAR = -400 * (1ll << 23), DAYS_TO_1970 = 719468 + DAYS_IN_400_YEARS * (1ll << 23);

/* The times whose year fits an int. */
static const long long EARLIEST_TIME = -67768040609740800, LATEST_TIME = 67768036191676799;

extern const unsigned char __seqc_zone;

static long __seqc_zone_offset(void) { return (__seqc_zone % 105 - 48) * 900; }

static int __seqc_is_leap(long long year) { return !(year % 4) & (year % 100 != 0 | !(year % 400)); }

static void *__seqc_break_down(long long time, long offset, const char *zone, struct __seqc_date *date) {
  if (time < EARLIEST_TIME - offset || time > LATEST_TIME - offset)
    return null_with(EOVERFLOW);
  unsigned long long seconds = time + offset + DAYS_TO_1970 * DAY, days = seconds / DAY;
  unsigned of_day = seconds % DAY, of_century = (4 * days + 3) % DAYS_IN_400_YEARS | 3;
  unsigned of_year = of_century % DAYS_IN_4_YEARS / 4, month = (5 * of_year + 2) / 153, is_next_year = month >= 10;
  long long year = FIRST_YEAR + (4 * days + 3) / DAYS_IN_400_YEARS * 100 + of_century / DAYS_IN_4_YEARS + is_next_year;
  date->second = of_day % 60;
  date->minute = of_day / 60 % 60;
  date->hour = of_day / 3600;
  date->day = of_year - (153 * month + 2) / 5 + 1;
  date->month = (month + 2) % 12;
  date->year = year - 1900;
  date->weekday = (days + 3) % 7;
  date->day_of_year = is_next_year ? of_year - 306 : of_year + 59 + __seqc_is_leap(year);
  date->is_summer = 0;
  date->offset = offset;
  date->zone = zone;
  return date;
}

/* Its members may be out of range. */
static long long __seqc_seconds_of(const struct __seqc_date *date) {
  unsigned long long months = (date->year + 1900ll - FIRST_YEAR) * 12 + date->month - 2, years = months / 12;
  long long days = years * 365 + years / 4 - years / 100 + years / 400 + (months % 12 * 153 + 2) / 5 - DAYS_TO_1970;
  return (days + date->day - 1) * DAY + date->hour * 3600ll + date->minute * 60ll + date->second;
}

static long __seqc_normalise(struct __seqc_date *date, long offset, const char *zone) {
  long long time = __seqc_seconds_of(date) - offset;
  return time == (long)time && __seqc_break_down(time, offset, zone, date) ? time : __seqc_fail_with(EOVERFLOW);
}

void tzset(void) {}
void *gmtime_r(const long *time, void *date) { return __seqc_break_down(*time, 0, "GMT", date); }
void *localtime_r(const long *time, void *date) { return __seqc_break_down(*time, __seqc_zone_offset(), "LMT", date); }
long timegm(void *date) { return __seqc_normalise(date, 0, "GMT"); }
long mktime(void *date) { return __seqc_normalise(date, __seqc_zone_offset(), "LMT"); }
double difftime(long later, long earlier) { return (double)later - earlier; }

/* Threads race on these, as they do in glibc. */
static struct __seqc_date __seqc_shared_date;
static char __seqc_shared_date_text[64];

void *gmtime(const long *time) { return gmtime_r(time, &__seqc_shared_date); }
void *localtime(const long *time) { return localtime_r(time, &__seqc_shared_date); }

static char *__seqc_date_text(const void *date, char *to, unsigned long size) {
  if (!date)
    return null_with(EINVAL);
  return strftime(to, size, "%c\n", date) ? to : null_with(EOVERFLOW);
}

char *asctime_r(const void *date, char *to) { return __seqc_date_text(date, to, 26); }
char *asctime(const void *date) { return __seqc_date_text(date, __seqc_shared_date_text, 64); }
char *ctime(const long *time) { return asctime(localtime(time)); }

char *ctime_r(const long *time, char *to) {
  struct __seqc_date date;
  return asctime_r(localtime_r(time, &date), to);
}

/* The conversions of strftime, in the "C" locale. They write as those of printf do. */

/* `fill` stands for a leading zero. */
static unsigned long __seqc_put_pair(char *to, unsigned long size, unsigned long at, unsigned char number, int fill) {
  return __seqc_put(to, size, __seqc_put(to, size, at, number < 10 ? fill : '0' + number / 10 % 10), '0' + number % 10);
}

/* The list has ten bytes for each name. */
static unsigned long __seqc_put_name(char *to, unsigned long size, unsigned long at, const char *names, unsigned count,
                                     unsigned index, int is_full) {
  if (index >= count)
    return __seqc_put(to, size, at, '?');
  const char *name = names + 10 * index;
  at = __seqc_put(to, size, __seqc_put(to, size, __seqc_put(to, size, at, name[0]), name[1]), name[2]);
  if (is_full)
    for (int i = 3; i < 10; i++) {
      if (name[i] == ' ')
        break;
      at = __seqc_put(to, size, at, name[i]);
    }
  return at;
}

static unsigned long __seqc_put_year(char *to, unsigned long size, unsigned long at, int year) {
  if (year - 1000u < 9000)
    return __seqc_put_pair(to, size, __seqc_put_pair(to, size, at, year / 100, '0'), year % 100, '0');
  return __seqc_put_integer(to, size, at, 0, 0, -1, year, 'd', 32);
}

static unsigned long __seqc_put_offset(char *to, unsigned long size, unsigned long at, int minutes) {
  at = __seqc_put_pair(to, size, __seqc_put(to, size, at, minutes < 0 ? '-' : '+'), abs(minutes) / 60, '0');
  return __seqc_put_pair(to, size, at, abs(minutes) % 60, '0');
}

unsigned long __seqc_put_time(char *to, unsigned long size, unsigned long at, int c, const struct __seqc_date *date) {
  if (c == 'H' || c == 'k')
    return __seqc_put_pair(to, size, at, date->hour, c == 'H' ? '0' : ' ');
  if (c == 'I' || c == 'l')
    return __seqc_put_pair(to, size, at, (date->hour + 11) % 12 + 1, c == 'I' ? '0' : ' ');
  if (c == 'M' || c == 'S')
    return __seqc_put_pair(to, size, at, c == 'M' ? date->minute : date->second, '0');
  if (c == 'd' || c == 'e')
    return __seqc_put_pair(to, size, at, date->day, c == 'd' ? '0' : ' ');
  if (c == 'm' || c == 'y')
    return __seqc_put_pair(to, size, at, c == 'm' ? date->month + 1 : (date->year % 100 + 100) % 100, '0');
  if (c == 'Y')
    return __seqc_put_year(to, size, at, date->year + 1900);
  if (c == 'j')
    return __seqc_put_integer(to, size, at, 0, 0, 3, date->day_of_year + 1, 'd', 32);
  if (c == 'w' || c == 'u')
    return __seqc_put(to, size, at, '0' + (c == 'w' ? date->weekday : (date->weekday + 6) % 7 + 1));
  if (c == 'a' || c == 'A')
    return __seqc_put_name(to, size, at, "Sunday    Monday    Tuesday   Wednesday Thursday  Friday    Saturday  ", 7,
                           date->weekday, c == 'A');
  if (c == 'b' || c == 'h' || c == 'B')
    return __seqc_put_name(to, size, at,
                           "January   February  March     April     May       June      "
                           "July      August    September October   November  December  ",
                           12, date->month, c == 'B');
  if (c == 'p')
    return __seqc_put(to, size, __seqc_put(to, size, at, date->hour < 12 ? 'A' : 'P'), 'M');
  if (c == 'n' || c == 't' || c == '%')
    return __seqc_put(to, size, at, c == 'n' ? '\n' : c == 't' ? '\t' : '%');
  if (c == 'z')
    return __seqc_put_offset(to, size, at, date->offset / 60);
  if (c == 'Z')
    return __seqc_put_any(to, size, at, between(3, 5));
  if (c == 'T' || c == 'X')
    return __seqc_format_time(to, size, at, "%H:%M:%S", date);
  if (c == 'R')
    return __seqc_format_time(to, size, at, "%H:%M", date);
  if (c == 'r')
    return __seqc_format_time(to, size, at, "%I:%M:%S %p", date);
  if (c == 'F')
    return __seqc_format_time(to, size, at, "%Y-%m-%d", date);
  if (c == 'D' || c == 'x')
    return __seqc_format_time(to, size, at, "%m/%d/%y", date);
  if (c == 'c')
    return __seqc_format_time(to, size, at, "%a %b %e %T %Y", date);
  __seqc_unmodelled("this conversion of strftime");
}

unsigned long __seqc_put_computed_time(char *to, unsigned long size, unsigned long at, const char *format, void *date) {
  for (int c; (c = *format++);)
    at = c == '%' ? __seqc_put_time(to, size, at, *format++, date) : __seqc_put(to, size, at, c);
  return at;
}

unsigned long strftime(char *to, unsigned long size, const char *format, const void *date) {
  unsigned long length = __seqc_format_time(to, size, 0, format, date);
  if (length >= size)
    return 0;
  __seqc_terminate(to, size, length);
  return length;
}
