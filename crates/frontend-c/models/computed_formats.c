/* The formats of printf that the front end does not expand. */

/* A literal that has no conversion, or none that reads a string. Or else a pointer to nothing. */

int __seqc_read_plain_format(char *to, unsigned long size, unsigned long at, char *format) {
  __seqc_valid(format);
  return 0;
}

unsigned long __seqc_put_plain_format(char *to, unsigned long size, unsigned long at, const char *format) {
  while (*format)
    at = __seqc_put(to, size, at, *format++);
  return at;
}

/* In the order of their bits. */
static int __seqc_flag(int c) {
  return (c == '-') | (c == '+') << 1 | (c == ' ') << 2 | (c == '#') << 3 | (c == '0') << 4 | (c == '\'') << 5;
}

/* Reads a width or a precision. */
static int __seqc_amount(const char **format, struct __seqc_slot **rest) {
  if (**format == '*')
    return ++*format, __seqc_argument((*rest)++, 4);
  int amount = 0;
  while (isdigit(**format))
    amount = 10 * amount + *(*format)++ - '0';
  return amount;
}

/* Reads `hh`, `l` and the like. */
static int __seqc_modified_bits(const char **format) {
  int first = **format, is_short = first == 'h', is_long = first == 'l';
  if (!is_short && !is_long && first != 'z' && first != 't' && first != 'j')
    return 32;
  int is_doubled = *++*format == first && (is_short || is_long);
  *format += is_doubled;
  return is_short ? 16 >> is_doubled : is_doubled || first == 'j' ? 64 : 8 * sizeof(long);
}

/* Unless it `measures`, it only reads the strings. */
static unsigned long __seqc_interpret(char *to, unsigned long size, unsigned long at, const char *format,
                                      struct __seqc_slot *rest, int measures) {
  for (int c; (c = *format++);) {
    if (c != '%' || *format == '%') {
      format += c == '%';
      at = __seqc_put(to, size, at, c);
      continue;
    }
    int flags = 0;
    while (__seqc_flag(*format))
      flags |= __seqc_flag(*format++);
    int width = __seqc_amount(&format, &rest);
    int precision = *format == '.' ? (format++, __seqc_amount(&format, &rest)) : -1;
    int is_wide = *format == 'l', bits = __seqc_modified_bits(&format);
    c = *format++;
    if (c == 's' && !is_wide) {
      const char *text = (const char *)(unsigned long)__seqc_argument(rest++, sizeof text);
      if (measures)
        at = __seqc_put_string(to, size, at, flags, width, precision, text);
      else
        __seqc_print_string(text, precision);
    } else if (c == 'd' || c == 'i' || c == 'o' || c == 'u' || (c | 32) == 'x') {
      unsigned long long number = __seqc_argument(rest++, bits == 64 ? 8 : 4);
      if (measures)
        at = __seqc_put_integer(to, size, at, flags, width, precision, number, c, bits);
    } else if (c == 'c' && !is_wide) {
      at = __seqc_put_character(to, size, at, flags, measures ? width : 0, -1, __seqc_argument(rest++, 4));
    } else if (c == 'p') {
      void *pointer = (void *)(unsigned long)__seqc_argument(rest++, sizeof pointer);
      if (measures)
        at = __seqc_put_pointer(to, size, at, flags, width, precision, pointer);
    } else if ((c | 32) == 'a' || (unsigned)(c | 32) - 'e' < 3) {
      unsigned long long number = __seqc_double_argument(rest++);
      if (measures)
        at = __seqc_put_double(to, size, at, flags, width, precision, number, c);
    } else {
      __seqc_unmodelled("this conversion in a format that is not a literal");
    }
  }
  return at;
}

int __seqc_read_computed_format(char *to, unsigned long size, unsigned long at, const char *format, void *rest) {
  __seqc_interpret(0, 0, 0, format, rest, 0);
  return 0;
}

unsigned long __seqc_put_computed_format(char *to, unsigned long size, unsigned long at, const char *format,
                                         void *rest) {
  return __seqc_interpret(to, size, at, format, rest, 1);
}
