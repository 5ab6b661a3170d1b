/* The integer functions of <stdlib.h>. */

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }

/* 36, which no base has, for what is not a digit. */
static unsigned __seqc_digit(int c) { return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : 36; }

/* Reads a number of a type whose greatest value is `max`, and clamps it to that type. */
static unsigned long long __seqc_parse(char *text, char **end, unsigned base, unsigned long long max, int is_signed) {
  if (base == 1 || base > 36) {
    __seqc_errno = EINVAL;
    return 0;
  }
  char *at = text;
  while (isspace(*at))
    at++;
  int negative = *at == '-';
  at += negative || *at == '+';
  if ((!base || base == 16) && at[0] == '0' && tolower(at[1]) == 'x' && isxdigit(at[2])) {
    base = 16;
    at += 2;
  } else if (!base) {
    base = *at == '0' ? 8 : 10;
  }

  char *first = at;
  unsigned long long value = 0, limit = max + (is_signed && negative);
  int overflows = 0;
  for (unsigned digit; (digit = __seqc_digit(*at)) < base; at++) {
    overflows |= value > (limit - digit) / base;
    value = value * base + digit;
  }
  if (end)
    *end = at == first ? text : at;
  if (!overflows)
    return negative ? -value : value;
  __seqc_errno = ERANGE;
  return limit;
}

long strtol(char *text, char **end, int base) { return __seqc_parse(text, end, base, -1ul >> 1, 1); }
long long strtoll(char *text, char **end, int base) { return __seqc_parse(text, end, base, -1ull >> 1, 1); }
unsigned long strtoul(char *text, char **end, int base) { return __seqc_parse(text, end, base, -1ul, 0); }
unsigned long long strtoull(char *text, char **end, int base) { return __seqc_parse(text, end, base, -1ull, 0); }
int atoi(char *text) { return strtol(text, 0, 10); }
long atol(char *text) { return strtol(text, 0, 10); }
long long atoll(char *text) { return strtoll(text, 0, 10); }

/* Any number up to RAND_MAX, whatever the seed. */
int rand(void) { return __seqc_choose(31); }
int rand_r(void) { return __seqc_choose(31); }
long random(void) { return __seqc_choose(31); }
long lrand48(void) { return __seqc_choose(31); }
void srand(void) {}
void srandom(void) {}
void srand48(void) {}
