/* Output. To a stream it is dropped, but reads its strings. To memory it is exact. */

/* Gives the length only if that is needed, since it takes the value of each argument. */
static int __seqc_print(const char *format, void *rest) {
  return __seqc_is_result_used() ? __seqc_format(0, 0, 0, format, rest) : __seqc_read_format(0, 0, 0, format, rest);
}

static int __seqc_print_to(void *stream, const char *format, void *rest) {
  __seqc_reach_file(stream);
  __seqc_begin_io(stream);
  int length = __seqc_print(format, rest);
  __seqc_end_io(stream);
  return __seqc_output_fails(stream) ? -1 : length;
}

static int __seqc_print_to_descriptor(int descriptor, const char *format, void *rest) {
  __seqc_cancellation_point();
  __seqc_expect_ordinary(descriptor);
  int length = __seqc_print(format, rest);
  return __seqc_is_result_used() && fails(DEVICE_ERRORS) ? -1 : length;
}

/* Unless the program names the variable, it holds what it did at the start. */
static void *__seqc_stdout(void) { return __seqc_uses("stdout") ? stdout : __seqc_streams + 1; }
static void *__seqc_stderr(void) { return __seqc_uses("stderr") ? stderr : __seqc_streams + 2; }

int printf(const char *format, ...) { return __seqc_print_to(__seqc_stdout(), format, __va_args); }
int fprintf(void *stream, const char *format, ...) { return __seqc_print_to(stream, format, __va_args); }
int dprintf(int file, const char *format, ...) { return __seqc_print_to_descriptor(file, format, __va_args); }
int vprintf(const char *format, void *list) { return vfprintf(__seqc_stdout(), format, list); }

int vfprintf(void *stream, const char *format, void *list) {
  return __seqc_print_to(stream, format, __seqc_rest(list));
}

int vdprintf(int file, const char *format, void *list) {
  return __seqc_print_to_descriptor(file, format, __seqc_rest(list));
}

static int __seqc_print_into(char *to, unsigned long size, const char *format, void *rest) {
  unsigned long length = __seqc_format(to, size, 0, format, rest);
  __seqc_terminate(to, size, length);
  return length;
}

static int __seqc_print_anew(char **result, const char *format, void *rest) {
  unsigned long size = __seqc_format(0, 0, 0, format, rest) + 1;
  char *to = malloc(size);
  if (!to)
    return -1;
  *result = to;
  return __seqc_print_into(to, size, format, rest);
}

int sprintf(char *to, const char *format, ...) { return __seqc_print_into(to, -1ul, format, __va_args); }
int snprintf(char *to, unsigned long n, const char *format, ...) { return __seqc_print_into(to, n, format, __va_args); }
int asprintf(char **result, const char *format, ...) { return __seqc_print_anew(result, format, __va_args); }
int vsprintf(char *to, const char *format, void *list) { return vsnprintf(to, -1ul, format, list); }
int vasprintf(char **to, const char *format, void *list) { return __seqc_print_anew(to, format, __seqc_rest(list)); }

int vsnprintf(char *to, unsigned long size, const char *format, void *list) {
  return __seqc_print_into(to, size, format, __seqc_rest(list));
}

/* What _FORTIFY_SOURCE calls. An overflow is a run-time error anyway. */

int __printf_chk(int flag, const char *format, ...) { return __seqc_print_to(__seqc_stdout(), format, __va_args); }
int __fprintf_chk(void *to, int flag, const char *format, ...) { return __seqc_print_to(to, format, __va_args); }
int __dprintf_chk(int to, int flag, const char *text, ...) { return __seqc_print_to_descriptor(to, text, __va_args); }
int __vprintf_chk(int flag, const char *format, void *list) { return vprintf(format, list); }
int __vfprintf_chk(void *stream, int flag, const char *format, void *list) { return vfprintf(stream, format, list); }
int __asprintf_chk(char **to, int flag, const char *format, ...) { return __seqc_print_anew(to, format, __va_args); }
int __vasprintf_chk(char **result, int flag, const char *format, void *list) { return vasprintf(result, format, list); }
int __vsprintf_chk(char *to, int flag, long room, const char *format, void *list) { return vsprintf(to, format, list); }
void __syslog_chk(int priority, int flag, const char *format, ...) { __seqc_print(format, __va_args); }

int __sprintf_chk(char *to, int flag, long room, const char *format, ...) {
  return __seqc_print_into(to, -1ul, format, __va_args);
}

int __snprintf_chk(char *to, unsigned long size, int flag, long room, const char *format, ...) {
  return __seqc_print_into(to, size, format, __va_args);
}

int __vsnprintf_chk(char *to, unsigned long size, int flag, long room, const char *format, void *list) {
  return vsnprintf(to, size, format, list);
}

/* Text and bytes. */

int fputs(const char *text, void *stream) {
  __seqc_reach_file(stream);
  __seqc_begin_io(stream);
  reads_string(text);
  __seqc_end_io(stream);
  return __seqc_output_fails(stream) ? EOF : 1;
}

int puts(const char *text) {
  fputs(text, __seqc_stdout());
  return __seqc_is_result_used() ? strlen(text) + 1 : 0;
}

unsigned long fwrite(const char *items, unsigned long size, unsigned long count, void *stream) {
  __seqc_reach_file(stream);
  __seqc_begin_io(stream);
  if (!__seqc_is_literal(items) || size * count > strlen(items))
    reads(items, size * count);
  __seqc_end_io(stream);
  return !size || !count ? 0 : __seqc_output_fails(stream) ? between(0, count - 1) : count;
}

unsigned long fwrite_unlocked(const void *items, unsigned long size, unsigned long count, void *stream) {
  return __seqc_visit_unlocked(stream), reads(items, size * count), size ? count : 0;
}

int fputc(int c, void *stream) { return __seqc_visit_file(stream), __seqc_output_fails(stream) ? EOF : c & 255; }
int putc(int c, void *stream) { return fputc(c, stream); }
int _IO_putc(int c, void *stream) { return fputc(c, stream); }
int putchar(int c) { return fputc(c, __seqc_stdout()); }
int fputc_unlocked(int c, void *stream) { return __seqc_visit_unlocked(stream), (unsigned char)c; }
int putc_unlocked(int c, void *stream) { return fputc_unlocked(c, stream); }
int putchar_unlocked(int c) { return fputc_unlocked(c, __seqc_stdout()); }
int fputs_unlocked(const char *text, void *stream) { return __seqc_visit_unlocked(stream), reads_string(text), 1; }

/* Messages. */

static void __seqc_warn(const char *format, void *rest) {
  if (format)
    __seqc_print_to(__seqc_stderr(), format, rest);
}

void perror(const char *text) { __seqc_print_string(text, -1), __seqc_visit(__seqc_stderr()); }
void warn(const char *format, ...) { __seqc_warn(format, __va_args); }
void warnx(const char *format, ...) { __seqc_warn(format, __va_args); }
void vwarn(const char *format, void *list) { __seqc_warn(format, __seqc_rest(list)); }
void vwarnx(const char *format, void *list) { vwarn(format, list); }
void err(int code, const char *format, ...) { __seqc_warn(format, __va_args), exit(code); }
void errx(int code, const char *format, ...) { __seqc_warn(format, __va_args), exit(code); }
void verr(int code, const char *format, void *list) { vwarn(format, list), exit(code); }
void verrx(int code, const char *format, void *list) { verr(code, format, list); }

void error(int code, int number, const char *format, ...) {
  __seqc_warn(format, __va_args), code ? exit(code) : (void)0;
}

void openlog(void) {}
void closelog(void) {}
int setlogmask(void) { return __seqc_choose(8); }
void syslog(int priority, const char *format, ...) { __seqc_print(format, __va_args); }
void vsyslog(int priority, const char *format, void *list) { __seqc_print(format, __seqc_rest(list)); }
