/* The conversions of printf.

   Text goes to the buffer `to` as far as it fits `size` bytes, with one left for the terminator. `at` is its length so
   far, and each function gives the new length. The front end calls one for each piece of a literal format. */

/* `rest` is a `__va_args`. The first only reads the strings. */
int __seqc_read_format(char *to, unsigned long size, unsigned long at, const char *format, void *rest);
unsigned long __seqc_format(char *to, unsigned long size, unsigned long at, const char *format, void *rest);

enum { FLAG_LEFT = 1, FLAG_SIGN = 2, FLAG_SPACE = 4, FLAG_ALTERNATE = 8, FLAG_ZEROS = 16, FLAG_GROUPS = 32 };

unsigned long __seqc_put(char *to, unsigned long size, unsigned long at, int byte) {
  if (size && at < size - 1)
    *__seqc_element(to, size, at) = byte;
  return at + 1;
}

static void __seqc_terminate(char *to, unsigned long size, unsigned long at) {
  if (size)
    *__seqc_element(to, size, least(at, size - 1)) = 0;
}

/* Fills what `used` leaves of `width`. The loop counts up to the width, which is most often a constant. */
static unsigned long __seqc_pad(char *to, unsigned long size, unsigned long at, int byte, int width, int used) {
  if (width <= 0 || used >= width)
    return at;
  if (size)
    for (int i = 0; i < width; i++) {
      __seqc_put(to, size, at + i, byte);
      if (i + 1 == width - used)
        break;
    }
  return at + (width - used);
}

/* The spaces before a field, and those after it. A negative width asks for the latter. */

static unsigned long __seqc_open_field(char *to, unsigned long size, unsigned long at, int flags, int width, int used) {
  return flags & FLAG_LEFT ? at : __seqc_pad(to, size, at, ' ', width, used);
}

static unsigned long __seqc_close_field(char *to, unsigned long size, unsigned long at, int flags, int width,
                                        int used) {
  return __seqc_pad(to, size, at, ' ', width < 0 ? -width : flags & FLAG_LEFT ? width : 0, used);
}

unsigned long __seqc_put_character(char *to, unsigned long size, unsigned long at, int flags, int width, int precision,
                                   int byte) {
  unsigned long end = __seqc_put(to, size, __seqc_open_field(to, size, at, flags, width, 1), byte);
  return __seqc_close_field(to, size, end, flags, width, 1);
}

static unsigned long __seqc_limit(int precision) { return precision < 0 ? -1ul : precision; }

/* glibc prints a null pointer too. */
void __seqc_print_string(const char *text, int precision) {
  if (text)
    reads_prefix(text, __seqc_limit(precision));
}

unsigned long __seqc_put_string(char *to, unsigned long size, unsigned long at, int flags, int width, int precision,
                                const char *given) {
  const char *text = given ? given : __seqc_limit(precision) < 6 ? "" : "(null)";
  unsigned long length = __seqc_is_literal(given) ? least(strlen(given), __seqc_limit(precision))
                                                  : strnlen(text, __seqc_limit(precision));
  unsigned long start = __seqc_open_field(to, size, at, flags, width, length);
  if (size)
    for (unsigned long i = 0; i < length; i++)
      __seqc_put(to, size, start + i, text[i]);
  return __seqc_close_field(to, size, start + length, flags, width, length);
}

unsigned long __seqc_put_error(char *to, unsigned long size, unsigned long at, int flags, int width, int precision) {
  return __seqc_put_string(to, size, at, flags, width, precision, strerror(__seqc_errno));
}

/* Of a number of so many bits. */
static int __seqc_most_digits(int bits, unsigned base) {
  return base == 16 ? bits / 4 : base == 8 ? bits / 3 + 1 : bits * 3 / 10 + 1;
}

static int __seqc_count_digits(unsigned long long number, int bits, unsigned base) {
  int count = 1;
  unsigned long long power = base;
  for (int i = 1; i < __seqc_most_digits(bits, base); i++, power *= base) {
    if (number < power)
      break;
    count++;
  }
  return count;
}

static unsigned long long __seqc_tenth(unsigned long long number, int bits) {
  return bits > 32 ? number / 10 : (unsigned)number / 10;
}

/* The last `count` digits. `ten` is the digit for that. */
static unsigned long __seqc_put_digits(char *to, unsigned long size, unsigned long at, unsigned long long number,
                                       int bits, unsigned base, int ten, int count) {
  if (size && count)
    for (int i = 0; i < __seqc_most_digits(bits, base); i++) {
      unsigned long long rest = base == 16 ? number >> 4 : base == 8 ? number >> 3 : __seqc_tenth(number, bits);
      int digit = number - rest * base;
      number = rest;
      __seqc_put(to, size, at + (count - 1 - i), base > 10 && digit > 9 ? ten + digit - 10 : '0' + digit);
      if (i + 1 == count)
        break;
    }
  return at + count;
}

static int __seqc_sign(int is_negative, int flags) {
  return is_negative ? '-' : flags & FLAG_SIGN ? '+' : flags & FLAG_SPACE ? ' ' : 0;
}

/* What comes before the digits of a number that takes `used` bytes: spaces, a sign or 0x, and zeros. */
static unsigned long __seqc_open_number(char *to, unsigned long size, unsigned long at, int flags, int width, int used,
                                        int sign, int x) {
  int has_zeros = flags & FLAG_ZEROS && !(flags & FLAG_LEFT);
  unsigned long start = has_zeros ? at : __seqc_open_field(to, size, at, flags, width, used);
  unsigned long end = sign ? __seqc_put(to, size, start, sign)
                      : x  ? __seqc_put(to, size, __seqc_put(to, size, start, '0'), x)
                           : start;
  return has_zeros ? __seqc_pad(to, size, end, '0', width, used) : end;
}

unsigned long __seqc_put_integer(char *to, unsigned long size, unsigned long at, int flags, int width, int precision,
                                 unsigned long long given, int conversion, int bits) {
  int is_signed = conversion == 'd' || conversion == 'i', is_negative = is_signed && given >> (bits - 1) & 1;
  unsigned long long number = (is_negative ? -given : given) & -1ull >> (64 - bits);
  return __seqc_put_magnitude(to, size, at, flags, width, precision, number, conversion, bits,
                              is_signed ? __seqc_sign(is_negative, flags) : 0,
                              conversion == 'o' ? 8 : (conversion | 32) == 'x' ? 16 : 10);
}

static unsigned long __seqc_put_magnitude(char *to, unsigned long size, unsigned long at, int flags, int width,
                                          int precision, unsigned long long number, int conversion, int bits, int sign,
                                          unsigned base) {
  int digits = !precision && !number ? 0 : __seqc_count_digits(number, bits, base);
  int x = base == 16 && flags & FLAG_ALTERNATE && number ? conversion : 0;
  int has_zero = base == 8 && flags & FLAG_ALTERNATE && (number || !digits);
  int used = (sign != 0) + 2 * (x != 0) + (precision > digits + has_zero ? precision : digits + has_zero);
  at = __seqc_open_number(to, size, at, precision < 0 ? flags : flags & ~FLAG_ZEROS, width, used, sign, x);
  if (base == 8 && has_zero)
    at = __seqc_put(to, size, at, '0');
  at = __seqc_pad(to, size, at, '0', precision, digits + has_zero);
  at = __seqc_put_digits(to, size, at, number, bits, base, conversion == 'X' ? 'A' : 'a', digits);
  return __seqc_close_field(to, size, at, flags, width, used);
}

/* An object may have any address. */
unsigned long __seqc_put_pointer(char *to, unsigned long size, unsigned long at, int flags, int width, int precision,
                                 void *pointer) {
  if (!pointer)
    return __seqc_put_string(to, size, at, flags, width, -1, "(nil)");
  unsigned long address = __seqc_size_of(pointer) ? between(4096, -1ul >> by_width(0, 17)) : (unsigned long)pointer;
  return __seqc_put_integer(to, size, at, flags | FLAG_ALTERNATE, width, precision, address, 'x', 8 * sizeof address);
}

static void __seqc_store_integer(void *to, int bits, unsigned long long value) {
  if (bits == 8)
    *(char *)to = value;
  else if (bits == 16)
    *(short *)to = value;
  else if (bits == 32)
    *(int *)to = value;
  else
    *(long long *)to = value;
}

unsigned long __seqc_put_count(char *to, unsigned long size, unsigned long at, int flags, int width, int precision,
                               void *count, int conversion, int bits) {
  __seqc_store_integer(count, bits, at);
  return at;
}

/* Any text of such a length, without spaces. */
static unsigned long __seqc_put_any(char *to, unsigned long size, unsigned long at, int length) {
  if (size)
    for (int i = 0; i < length; i++)
      __seqc_put(to, size, at + i, between('!', '~'));
  return at + length;
}

static unsigned __seqc_power_of_ten(int exponent) {
  return (exponent & 1 ? 10 : 1) * (exponent & 2 ? 100 : 1) * (exponent & 4 ? 10000 : 1) *
         (exponent & 8 ? 100000000 : 1);
}

/* The magnitude of a double below 2^30, times a factor below 2^30, rounded to the nearest integer or else the even one.
   The product takes 83 bits, of which the lowest 22 only break a tie. */
static unsigned long long __seqc_scale(unsigned long long bits, int exponent, unsigned factor) {
  int shift = 30 - exponent;
  if (shift > 63)
    return 0;
  unsigned long long mantissa = bits & (1ull << 52) - 1 | 1ull << 52, low = (mantissa & (1 << 22) - 1) * factor;
  unsigned long long high = (mantissa >> 22) * factor + (low >> 22), whole = high >> shift;
  unsigned long long rest = high - (whole << shift), half = 1ull << (shift - 1);
  return whole + (rest > half || rest == half && (low & (1 << 22) - 1 || whole & 1));
}

/* Of a finite double's text, without the sign. A bit of the exponent is worth a little over 0.301 digits. */
static int __seqc_any_float_length(int conversion, int exponent, int precision, int point) {
  int whole = exponent > 0 ? exponent * 301 / 1000 + 1 : 1, has_long_exponent = exponent > 328 || exponent < -328;
  return conversion == 'f'   ? whole + (exponent > 0 && perhaps()) + point + precision
         : conversion == 'e' ? 1 + point + precision + 4 + (has_long_exponent && perhaps())
         : conversion == 'g' ? least(between(1, precision + 7), precision + 6 + has_long_exponent)
                             : between(6, 10 + (precision > 13 ? precision : 13));
}

/* The text is exact for %f of a number below 2^30 with up to nine decimals. Otherwise only its length is near. */
unsigned long __seqc_put_double(char *to, unsigned long size, unsigned long at, int flags, int width, int given,
                                unsigned long long bits, int conversion) {
  return __seqc_put_float(to, size, at, flags, width, given < 0 ? 6 : given, bits, conversion | 32);
}

static unsigned long __seqc_put_float(char *to, unsigned long size, unsigned long at, int flags, int width,
                                      int precision, unsigned long long bits, int conversion) {
  int exponent = (int)(bits >> 52 & 0x7ff) - 1023, sign = __seqc_sign(bits >> 63, flags), used = sign != 0;
  int point = precision || flags & FLAG_ALTERNATE;
  if (conversion == 'f' && precision < 10 && exponent < 30) {
    unsigned long long scaled = __seqc_scale(bits, exponent, __seqc_power_of_ten(precision));
    unsigned whole = scaled / __seqc_power_of_ten(precision), fraction = scaled % __seqc_power_of_ten(precision);
    int digits = __seqc_count_digits(whole, 32, 10);
    used += digits + point + precision;
    at = __seqc_open_number(to, size, at, flags, width, used, sign, 0);
    at = __seqc_put_digits(to, size, at, whole, 32, 10, 0, digits);
    at = __seqc_put_digits(to, size, point ? __seqc_put(to, size, at, '.') : at, fraction, 32, 10, 0, precision);
  } else {
    int length = exponent == 1024 ? 3 : __seqc_any_float_length(conversion, exponent, precision, point);
    used += length;
    at = __seqc_open_number(to, size, at, exponent == 1024 ? flags & ~FLAG_ZEROS : flags, width, used, sign, 0);
    at = __seqc_put_any(to, size, at, length);
  }
  return __seqc_close_field(to, size, at, flags, width, used);
}
