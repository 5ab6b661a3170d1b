/* The integer functions of <stdlib.h> and <arpa/inet.h>. */

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }

/* 36, which no base has, for what is not a digit. */
static unsigned __seqc_digit(int c) { return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : 36; }

/* What lies past the width, if that is not 0, counts as the end. */
static int __seqc_within(const char *text, int width, int at) { return width && at >= width ? 0 : text[at]; }

/* Reads a number of a type whose greatest value is `max`, and clamps it to that type. */
static unsigned long long __seqc_parse(char *text, int width, char **end, int *used, unsigned base,
                                       unsigned long long max, int is_signed) {
  if (base == 1 || base > 36) {
    __seqc_errno = EINVAL;
    return 0;
  }
  int at = 0;
  while (isspace(text[at]))
    at++;
  int negative = text[at] == '-';
  at += negative || text[at] == '+';
  if ((!base || base == 16) && text[at] == '0' && tolower(__seqc_within(text, width, at + 1)) == 'x' &&
      isxdigit(__seqc_within(text, width, at + 2))) {
    base = 16;
    at += 2;
  } else if (!base) {
    base = text[at] == '0' ? 8 : 10;
  }

  int first = at, overflows = 0;
  unsigned long long value = 0, limit = max + (is_signed && negative);
  for (unsigned digit; (digit = __seqc_digit(__seqc_within(text, width, at))) < base; at++) {
    overflows |= value > (limit - digit) / base;
    value = value * base + digit;
  }
  if (end)
    *end = at == first ? text : text + at;
  if (used)
    *used = at == first ? 0 : at;
  if (!overflows)
    return negative ? -value : value;
  __seqc_errno = ERANGE;
  return limit;
}

long strtol(char *text, char **end, int base) { return __seqc_parse(text, 0, end, 0, base, -1ul >> 1, 1); }
long long strtoll(char *text, char **end, int base) { return __seqc_parse(text, 0, end, 0, base, -1ull >> 1, 1); }
unsigned long strtoul(char *text, char **end, int base) { return __seqc_parse(text, 0, end, 0, base, -1ul, 0); }
unsigned long long strtoull(char *text, char **end, int base) { return __seqc_parse(text, 0, end, 0, base, -1ull, 0); }
int atoi(char *text) { return strtol(text, 0, 10); }
long atol(char *text) { return strtol(text, 0, 10); }
long long atoll(char *text) { return strtoll(text, 0, 10); }
long long strtoimax(char *text, char **end, int base) { return strtoll(text, end, base); }
unsigned long long strtoumax(char *text, char **end, int base) { return strtoull(text, end, base); }

struct __seqc_division {
  int quotient, remainder;
};

struct __seqc_long_division {
  long quotient, remainder;
};

struct __seqc_division div(int a, int b) { return (struct __seqc_division){a / b, a % b}; }
struct __seqc_long_division ldiv(long a, long b) { return (struct __seqc_long_division){a / b, a % b}; }

/* The byte order of networks. */

unsigned short htons(unsigned short value) { return __builtin_bswap16(value); }
unsigned short ntohs(unsigned short value) { return htons(value); }
unsigned htonl(unsigned value) { return __builtin_bswap32(value); }
unsigned ntohl(unsigned value) { return htonl(value); }

struct __seqc_internet_address {
  unsigned bytes;
};

/* In glibc each thread has its own buffer, so a second call overwrites the first's text but races with nothing. */
char *inet_ntoa(struct __seqc_internet_address address) {
  static _Thread_local char text[16];
  unsigned bytes = address.bytes;
  snprintf(text, sizeof text, "%hhu.%hhu.%hhu.%hhu", bytes, bytes >> 8, bytes >> 16, bytes >> 24);
  return text;
}
