/* <string.h> and <strings.h>. Each byte is an access of its own, and the loops are bounded like the user's. */

void *memcpy(void *to, const void *from, unsigned long size) {
  for (unsigned long i = 0; i < size; i++)
    ((char *)to)[i] = ((const char *)from)[i];
  return to;
}

void *memmove(void *to, const void *from, unsigned long size) {
  int forward = !__seqc_lies_within(to, from, size);
  for (unsigned long i = 0; i < size; i++) {
    unsigned long at = forward ? i : size - 1 - i;
    ((char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}

void *memset(void *to, int byte, unsigned long size) {
  __seqc_set_block(to, size, byte);
  return to;
}

void *mempcpy(void *to, const void *from, unsigned long size) { return (char *)memcpy(to, from, size) + size; }
void bcopy(const void *from, void *to, unsigned long size) { memmove(to, from, size); }
void bzero(void *to, unsigned long size) { memset(to, 0, size); }
void explicit_bzero(void *to, unsigned long size) { memset(to, 0, size); }

/* C promises only the sign of a comparison. As in glibc, it is the difference of the first bytes that differ. */
int memcmp(const unsigned char *one, const unsigned char *other, unsigned long size) {
  for (unsigned long i = 0; i < size; i++) {
    int difference = one[i] - other[i];
    if (difference)
      return difference;
  }
  return 0;
}

int bcmp(const void *one, const void *other, unsigned long size) { return memcmp(one, other, size); }

void *memchr(unsigned char *bytes, int byte, unsigned long size) {
  for (unsigned long i = 0; i < size; i++)
    if (bytes[i] == (unsigned char)byte)
      return bytes + i;
  return 0;
}

void *memrchr(unsigned char *bytes, int byte, unsigned long size) {
  for (unsigned long i = 0; i < size; i++)
    if (bytes[size - 1 - i] == (unsigned char)byte)
      return bytes + size - 1 - i;
  return 0;
}

void *memmem(char *bytes, unsigned long size, const void *part, unsigned long length) {
  for (unsigned long i = 0; i + length <= size; i++)
    if (!memcmp(bytes + i, part, length))
      return bytes + i;
  return 0;
}

unsigned long strlen(const char *text) {
  if (__seqc_is_literal(text))
    return __seqc_literal_span(text, 0);
  unsigned long length = 0;
  while (text[length])
    length++;
  return length;
}

unsigned long strnlen(const char *text, unsigned long limit) {
  unsigned long length = 0;
  while (length < limit && text[length])
    length++;
  return length;
}

char *stpcpy(char *to, const char *from) {
  unsigned long i = 0;
  while ((to[i] = from[i]))
    i++;
  return to + i;
}

char *strcpy(char *to, const char *from) {
  stpcpy(to, from);
  return to;
}

char *strncpy(char *to, const char *from, unsigned long size) {
  char last = 1;
  for (unsigned long i = 0; i < size; i++)
    to[i] = last = last ? from[i] : 0;
  return to;
}

char *strcat(char *to, const char *from) {
  stpcpy(to + strlen(to), from);
  return to;
}

char *strncat(char *to, const char *from, unsigned long limit) {
  char *end = mempcpy(to + strlen(to), from, strnlen(from, limit));
  *end = 0;
  return to;
}

static int __seqc_compare(const char *one, const char *other, unsigned long limit, int ignore_case) {
  for (unsigned long i = 0; i < limit; i++) {
    int left = (unsigned char)one[i], right = (unsigned char)other[i];
    int difference = ignore_case ? tolower(left) - tolower(right) : left - right;
    if (difference || !left)
      return difference;
  }
  return 0;
}

int strcmp(const char *one, const char *other) { return __seqc_compare(one, other, -1ul, 0); }
int strncmp(const char *one, const char *other, unsigned long limit) { return __seqc_compare(one, other, limit, 0); }
int strcoll(const char *one, const char *other) { return strcmp(one, other); }
int strcasecmp(const char *one, const char *other) { return __seqc_compare(one, other, -1ul, 1); }

int strncasecmp(const char *one, const char *other, unsigned long limit) {
  return __seqc_compare(one, other, limit, 1);
}

char *strchr(char *text, int wanted) {
  for (unsigned long i = 0;; i++) {
    char here = text[i];
    if (here == (char)wanted)
      return text + i;
    if (!here)
      return 0;
  }
}

char *strchrnul(char *text, int wanted) {
  unsigned long i = 0;
  for (char here; (here = text[i]) && here != (char)wanted;)
    i++;
  return text + i;
}

char *strrchr(char *text, int wanted) {
  char *last = 0;
  for (unsigned long i = 0;; i++) {
    char here = text[i];
    if (here == (char)wanted)
      last = text + i;
    if (!here)
      return last;
  }
}

char *strstr(char *text, const char *part) {
  unsigned long length = strlen(part);
  for (unsigned long i = 0;; i++) {
    if (!strncmp(text + i, part, length))
      return text + i;
    if (!text[i])
      return 0;
  }
}

/* The length of the prefix whose characters are all in the set, or all outside it. */
static unsigned long __seqc_span(const char *text, char *set, int inside) {
  unsigned long length = 0;
  for (char here; (here = text[length]) && (strchr(set, here) != 0) == inside;)
    length++;
  return length;
}

unsigned long strspn(const char *text, char *set) { return __seqc_span(text, set, 1); }
unsigned long strcspn(const char *text, char *set) { return __seqc_span(text, set, 0); }

char *strpbrk(char *text, char *set) {
  text += strcspn(text, set);
  return *text ? text : 0;
}

char *strtok_r(char *text, char *separators, char **rest) {
  char *token = text ? text : *rest;
  token += strspn(token, separators);
  char *end = token + strcspn(token, separators);
  *rest = end;
  if (end == token)
    return 0;
  if (*end) {
    *end = 0;
    *rest = end + 1;
  }
  return token;
}

/* Threads race on this, as they do in glibc. */
static char *__seqc_strtok_rest;

char *strtok(char *text, char *separators) { return strtok_r(text, separators, &__seqc_strtok_rest); }

char *strsep(char **rest, char *separators) {
  char *token = *rest;
  if (token) {
    char *end = strpbrk(token, separators);
    if (end)
      *end++ = 0;
    *rest = end;
  }
  return token;
}

/* The GNU function. */
char *basename(char *path) {
  char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

unsigned long wcslen(const int *text) {
  unsigned long length = 0;
  while (text[length])
    length++;
  return length;
}

int ffs(unsigned value) { return value ? __seqc_bit_position(value & -value) + 1 : 0; }

int ffsll(unsigned long long value) {
  return (unsigned)value ? ffs(value) : value ? 32 + ffs(value >> 32) : 0;
}

int ffsl(unsigned long value) { return ffsll(value); }
