/* Streams. One is a byte of memory, whose holder is the owner of its lock. */

static char __seqc_streams[3];
void *stdin = __seqc_streams, *stdout = __seqc_streams + 1, *stderr = __seqc_streams + 2;

/* Its lock is recursive. The depth counts the locks after the first. */

static void __seqc_deepen(void *stream, int by) {
  __seqc_set_ghost(stream, STREAM_DEPTH, __seqc_ghost(stream, STREAM_DEPTH) + by);
}

void flockfile(void *stream) {
  if (__seqc_held_by_self(stream))
    __seqc_deepen(stream, 1);
  else
    __seqc_lock(stream);
  __seqc_valid(stream);
}

int ftrylockfile(void *stream) {
  __seqc_yield();
  __seqc_valid(stream);
  if (__seqc_held_by_self(stream))
    __seqc_deepen(stream, 1);
  else if (__seqc_held(stream))
    return EBUSY;
  else
    __seqc_take(stream);
  return 0;
}

void funlockfile(void *stream) {
  __seqc_yield();
  __seqc_valid(stream);
  if (__seqc_held_by_self(stream) && __seqc_ghost(stream, STREAM_DEPTH))
    __seqc_deepen(stream, -1);
  else
    __seqc_unlock(stream);
}

/* Each call takes the lock, if the program can tell. */

static int __seqc_locks_streams(void) { return __seqc_uses("flockfile") || __seqc_uses("ftrylockfile"); }

static void __seqc_begin_io(void *stream) {
  if (__seqc_locks_streams())
    flockfile(stream);
  else
    __seqc_valid(stream);
}

static void __seqc_end_io(void *stream) {
  if (__seqc_locks_streams())
    funlockfile(stream);
}

/* A call that touches no memory of the user's. */
static void __seqc_visit(void *stream) {
  __seqc_begin_io(stream);
  __seqc_end_io(stream);
}

/* A call that takes no lock races with others of its kind. */
static void __seqc_visit_unlocked(void *stream) {
  __seqc_valid(stream);
  races_on(stream);
}

void *fopen(const char *path, const char *mode) {
  reads_string(path);
  reads_string(mode);
  return fails(FILE_ERRORS) ? 0 : __seqc_alloc(1, 1);
}

void *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
void *tmpfile(void) { return fopen("", ""); }
void *tmpfile64(void) { return tmpfile(); }

int fclose(char *stream) {
  __seqc_visit(stream);
  if (stream != __seqc_streams && stream != __seqc_streams + 1 && stream != __seqc_streams + 2)
    free(stream);
  return 0;
}

int fflush(void *stream) {
  if (stream)
    __seqc_visit(stream);
  else if (__seqc_locks_streams())
    __seqc_visit(stdout), __seqc_visit(stderr);
  return 0;
}

int fileno(char *stream) {
  __seqc_valid(stream);
  return stream == __seqc_streams ? 0 : stream == __seqc_streams + 1 ? 1 : stream == __seqc_streams + 2 ? 2 : 1023;
}

int fflush_unlocked(void *stream) { return stream ? __seqc_visit_unlocked(stream), 0 : 0; }
int setvbuf(void *stream) { return __seqc_visit(stream), 0; }
void setbuf(void *stream) { __seqc_visit(stream); }
void setbuffer(void *stream) { __seqc_visit(stream); }
void setlinebuf(void *stream) { __seqc_visit(stream); }
