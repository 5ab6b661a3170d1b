/* Input from a stream, which may hold anything, may end or fail at any time, and never blocks. */

/* A longer line or word is not tried. */
enum { LONGEST_LINE = 1 << 16 };

static void *__seqc_stdin(void) { return __seqc_uses("stdin") ? stdin : __seqc_streams; }

static void __seqc_note_end(void *stream) {
  int how = fails(1 << EIO) ? STREAM_FAILED : STREAM_ENDED;
  __seqc_set_ghost(stream, STREAM_STATE, __seqc_ghost(stream, STREAM_STATE) | how);
}

/* Whether there is nothing to read. The end, once met, stays until it is cleared. */
static int __seqc_runs_dry(void *stream) {
  if (__seqc_ghost(stream, STREAM_PUSHED)) {
    __seqc_set_ghost(stream, STREAM_PUSHED, 0);
    return 0;
  }
  if (__seqc_ghost(stream, STREAM_STATE) & STREAM_ENDED)
    return 1;
  if (!perhaps())
    return 0;
  __seqc_note_end(stream);
  return 1;
}

int feof(void *stream) { return __seqc_visit(stream), __seqc_ghost(stream, STREAM_STATE) & STREAM_ENDED; }
int ferror(void *stream) { return __seqc_visit(stream), __seqc_ghost(stream, STREAM_STATE) / STREAM_FAILED; }
void clearerr(void *stream) { __seqc_visit(stream), __seqc_set_ghost(stream, STREAM_STATE, 0); }

/* `pushed` is one more than the byte that is read next, or 0. */
static void __seqc_reposition(void *stream, int pushed) {
  __seqc_visit(stream);
  __seqc_set_ghost(stream, STREAM_STATE, __seqc_ghost(stream, STREAM_STATE) & STREAM_FAILED);
  __seqc_set_ghost(stream, STREAM_PUSHED, pushed);
}

int ungetc(int c, void *stream) { return c == EOF ? EOF : (__seqc_reposition(stream, (c & 255) + 1), c & 255); }
int fseek(void *stream) { return __seqc_reposition(stream, 0), status(INVALID | 1 << ESPIPE); }
int fseeko(void *stream) { return fseek(stream); }
int fseeko64(void *stream) { return fseek(stream); }
void rewind(void *stream) { __seqc_reposition(stream, 0), clearerr(stream); }
long ftell(void *stream) { return __seqc_visit(stream), fails(1 << ESPIPE) ? -1 : between(0, -1ul >> 1); }
long ftello(void *stream) { return ftell(stream); }
long long ftello64(void *stream) { return ftell(stream); }

static int __seqc_next_byte(void *stream) {
  int pushed = __seqc_ghost(stream, STREAM_PUSHED);
  return __seqc_runs_dry(stream) ? EOF : pushed ? pushed - 1 : __seqc_choose(8);
}

int fgetc(void *stream) { return __seqc_visit_file(stream), __seqc_next_byte(stream); }
int getc(void *stream) { return fgetc(stream); }
int _IO_getc(void *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(__seqc_stdin()); }
int fgetc_unlocked(void *stream) { return __seqc_visit_unlocked(stream), __seqc_next_byte(stream); }
int getc_unlocked(void *stream) { return fgetc_unlocked(stream); }
int getchar_unlocked(void) { return fgetc_unlocked(__seqc_stdin()); }

/* What was read starts with the byte that ungetc pushed, if there was one. */
static void __seqc_put_back(char *read, unsigned long length, int pushed) {
  if (pushed && length)
    *read = pushed - 1;
}

/* Only the last line of a stream can be short and lack its newline. */
static void __seqc_write_line(char *to, unsigned long length, int is_full, int newline, void *stream) {
  writes(to, length);
  if (!is_full) {
    if (perhaps())
      __seqc_note_end(stream);
    else
      to[length - 1] = newline;
  }
  to[length] = 0;
}

char *fgets(char *to, int size, void *stream) {
  __seqc_visit_file(stream);
  int pushed = __seqc_ghost(stream, STREAM_PUSHED);
  if (size <= 0 || size > 1 && __seqc_runs_dry(stream))
    return 0;
  int length = between(size > 1, size - 1);
  __seqc_write_line(to, length, length == size - 1, '\n', stream);
  __seqc_put_back(to, length, pushed);
  return to;
}

/* As in glibc, there is a block to free even if nothing is read. */
long getdelim(char **line, unsigned long *size, int delimiter, void *stream) {
  __seqc_visit_file(stream);
  int pushed = __seqc_ghost(stream, STREAM_PUSHED);
  long length = __seqc_runs_dry(stream) ? EOF : between(1, LONGEST_LINE);
  if (!*line || length != EOF && *size <= length) {
    char *larger = malloc(LONGEST_LINE + 1);
    if (!larger)
      return EOF;
    free(*line);
    *line = larger;
    *size = LONGEST_LINE + 1;
  }
  if (length != EOF)
    __seqc_write_line(*line, length, 0, delimiter, stream), __seqc_put_back(*line, length, pushed);
  return length;
}

long getline(char **line, unsigned long *size, void *stream) { return getdelim(line, size, '\n', stream); }
long __getdelim(char **line, unsigned long *size, int end, void *stream) { return getdelim(line, size, end, stream); }

unsigned long fread(void *items, unsigned long size, unsigned long count, void *stream) {
  __seqc_visit_file(stream);
  int pushed = __seqc_ghost(stream, STREAM_PUSHED);
  if (!size || !count || __seqc_runs_dry(stream))
    return 0;
  unsigned long bytes = __seqc_some_bytes(items, 1, size * count);
  __seqc_put_back(items, bytes, pushed);
  if (bytes < size * count)
    __seqc_note_end(stream);
  return bytes / size;
}
