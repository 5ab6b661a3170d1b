/* The scanf family. `lower/scanning.rs` calls one function for each piece of a format.

   Each takes the text and a position in it, and gives the next position, or else why the scan has stopped. Without a
   text the input is a stream, in which any piece may match with any value. */

int __seqc_scan(const char *text, unsigned long unused, unsigned long at, const char *format, void *rest);

enum { SCAN_MISMATCH = -1, SCAN_END = -2 };

int __seqc_scan_computed_format(void) {
  __seqc_unmodelled("a format for input that is computed, or has no conversion");
}

int __seqc_scan_result(int at, int assigned) { return !assigned && at == SCAN_END ? EOF : assigned; }

static int __seqc_skip_spaces(const char *text, int at) {
  while (isspace(text[at]))
    at++;
  return at;
}

/* From a stream: the same position, or either way of stopping. */
static int __seqc_may_stop(int at) {
  int outcome = between(SCAN_END, 0);
  return outcome ? outcome : at;
}

int __seqc_scan_byte(const char *text, int at, int byte) {
  if (at < 0)
    return at;
  if (isspace(byte))
    return text ? __seqc_skip_spaces(text, at) : at;
  if (!text)
    return __seqc_may_stop(at);
  unsigned char here = text[at];
  return here == byte ? at + 1 : here ? SCAN_MISMATCH : SCAN_END;
}

int __seqc_scan_percent(const char *text, int at) {
  return __seqc_scan_byte(text, __seqc_scan_byte(text, at, ' '), '%');
}

int __seqc_scan_count(const char *text, int at, int conversion, int width, int stores, void *to, int bits) {
  if (at >= 0 && stores)
    __seqc_store_integer(to, bits, text ? at : between(0, INT_MAX));
  return at;
}

/* The width is 0 if there is none. */
int __seqc_scan_integer(char *text, int from, int conversion, int width, int stores, void *to, int bits) {
  int at = text ? __seqc_scan_byte(text, from, ' ') : from < 0 ? from : __seqc_may_stop(from);
  if (at < 0)
    return at;
  if (!text) {
    if (stores)
      __seqc_store_integer(to, bits, __seqc_choose(bits));
    return at;
  }
  int used, is_signed = conversion == 'd' || conversion == 'i';
  unsigned base = conversion == 'i' ? 0 : conversion == 'o' ? 8 : (conversion | 32) == 'x' ? 16 : 10;
  unsigned long long max = (bits == 64 ? -1ull : -1ul) >> is_signed;
  unsigned long long value = __seqc_parse(text + at, width, 0, &used, base, max, is_signed);
  if (!used)
    return text[at] ? SCAN_MISMATCH : SCAN_END;
  if (stores)
    __seqc_store_integer(to, bits, value);
  return at + used;
}

int __seqc_scan_float(const char *text, int from, int conversion, int width, int stores, void *to, int size) {
  if (from < 0)
    return from;
  if (text)
    __seqc_unmodelled("scanning a string for a floating-point number");
  int at = __seqc_may_stop(from);
  if (at >= 0 && stores)
    writes(to, size);
  return at;
}

/* %c, %s and %[, whose set is the bits of four words. */
int __seqc_scan_text(const char *text, int from, int conversion, int width, int stores, char *to,
                     unsigned long long set0, unsigned long long set1, unsigned long long set2,
                     unsigned long long set3) {
  int at = from < 0 ? from : !text ? __seqc_may_stop(from) : conversion == 's' ? __seqc_skip_spaces(text, from) : from;
  if (at < 0)
    return at;
  int length = 0;
  if (text) {
    for (unsigned char c; length < __seqc_scan_limit(conversion, width, INT_MAX) && (c = text[at + length]); length++) {
      unsigned long long set = c < 64 ? set0 : c < 128 ? set1 : c < 192 ? set2 : set3;
      if (conversion == 's' ? isspace(c) : conversion == '[' && !(set >> c % 64 & 1))
        break;
      if (stores)
        to[length] = c;
    }
    if (!length)
      return text[at] ? SCAN_MISMATCH : SCAN_END;
  } else if (stores) {
    length = __seqc_some_bytes(to, 1, __seqc_scan_limit(conversion, width, LONGEST_LINE));
  }
  if (stores && conversion != 'c')
    to[length] = 0;
  return text ? at + length : at;
}

static int __seqc_scan_limit(int conversion, int width, int most) {
  return width ? width : conversion == 'c' ? 1 : most;
}

static int __seqc_scan_string(const char *text, const char *format, void *rest) {
  __seqc_valid((void *)text);
  return __seqc_scan(text, 0, 0, format, rest);
}

/* The scan may have met the end of the stream, whatever it gives. */
static int __seqc_scan_stream(void *stream, const char *format, void *rest) {
  __seqc_visit_file(stream);
  int assigned = __seqc_scan(0, 0, 0, format, rest);
  __seqc_set_ghost(stream, STREAM_PUSHED, 0);
  if ((__seqc_uses("feof") || __seqc_uses("ferror")) && (assigned == EOF || perhaps()))
    __seqc_note_end(stream);
  return assigned;
}

int scanf(const char *format, ...) { return __seqc_scan_stream(__seqc_stdin(), format, __va_args); }
int fscanf(void *stream, const char *format, ...) { return __seqc_scan_stream(stream, format, __va_args); }
int sscanf(const char *text, const char *format, ...) { return __seqc_scan_string(text, format, __va_args); }
int vscanf(const char *format, void *list) { return vfscanf(__seqc_stdin(), format, list); }
int vfscanf(void *from, const char *format, void *list) { return __seqc_scan_stream(from, format, __seqc_rest(list)); }
int vsscanf(char *text, const char *format, void *list) { return __seqc_scan_string(text, format, __seqc_rest(list)); }

/* The names that glibc's headers give them. */
int __isoc99_scanf(const char *format, ...) { return __seqc_scan_stream(__seqc_stdin(), format, __va_args); }
int __isoc99_fscanf(void *stream, const char *format, ...) { return __seqc_scan_stream(stream, format, __va_args); }
int __isoc99_sscanf(const char *text, const char *format, ...) { return __seqc_scan_string(text, format, __va_args); }
int __isoc99_vscanf(const char *format, void *list) { return vscanf(format, list); }
int __isoc99_vfscanf(void *stream, const char *format, void *list) { return vfscanf(stream, format, list); }
int __isoc99_vsscanf(char *text, const char *format, void *list) { return vsscanf(text, format, list); }
