/* Calls that name a position in a file. Nothing is known of an ordinary file, not even that it has positions. */

/* The error for a file that has none, or 0. */
static int __seqc_seek_refusal(files file) {
  return !file ? EBADF : !__seqc_file_is(file, ORDINARY_FILES) || perhaps() ? ESPIPE : 0;
}

static long long __seqc_seek(int descriptor, long long offset, unsigned origin, long long greatest) {
  enum { SEEK_SET, SEEK_DATA = 3, SEEK_HOLE, ENXIO = 6 };
  files file = __seqc_look_up(descriptor);
  if (file && origin > SEEK_HOLE)
    return __seqc_fail_with(EINVAL);
  if (__seqc_file_is(file, COUNTERS) || __seqc_file_is(file, EPOLLS))
    return 0;
  __seqc_expect_modelled(file & __seqc_files(UNMODELLED_FILES));
  int error = __seqc_seek_refusal(file);
  if (error)
    return __seqc_fail_with(error);
  if (origin == SEEK_SET && offset < 0)
    return __seqc_fail_with(EINVAL);
  if (fails(INVALID | (origin >= SEEK_DATA) << ENXIO))
    return -1;
  /* A device such as /dev/null stays at 0. */
  return origin != SEEK_SET ? between(0, greatest) : perhaps() ? offset : 0;
}

long lseek(int descriptor, long offset, int origin) { return __seqc_seek(descriptor, offset, origin, -1ul >> 1); }

long long lseek64(int descriptor, long long offset, int origin) {
  return __seqc_seek(descriptor, offset, origin, -1ull >> 1);
}

/* Whether a transfer at this offset fails before it starts. Otherwise it is like one at any other. */
static int __seqc_refuses_offset(int descriptor, long long offset) {
  __seqc_cancellation_point();
  int error = offset < 0 ? EINVAL : __seqc_seek_refusal(__seqc_look_up(descriptor));
  return error && __seqc_fail_with(error);
}

long pread64(int descriptor, void *to, unsigned long size, long long offset) {
  return __seqc_refuses_offset(descriptor, offset) ? -1 : __seqc_library_read(descriptor, to, size, 0);
}

long pwrite64(int descriptor, void *from, unsigned long size, long long offset) {
  return __seqc_refuses_offset(descriptor, offset) ? -1 : __seqc_library_write(descriptor, from, size, 0);
}

long preadv64(int descriptor, void *pieces, int count, long long offset) {
  return __seqc_refuses_offset(descriptor, offset) ? -1 : readv(descriptor, pieces, count);
}

long pwritev64(int descriptor, void *pieces, int count, long long offset) {
  return __seqc_refuses_offset(descriptor, offset) ? -1 : writev(descriptor, pieces, count);
}

long pread(int descriptor, void *to, unsigned long size, long at) { return pread64(descriptor, to, size, at); }
long pwrite(int descriptor, void *from, unsigned long size, long at) { return pwrite64(descriptor, from, size, at); }
long preadv(int descriptor, void *pieces, int count, long at) { return preadv64(descriptor, pieces, count, at); }
long pwritev(int descriptor, void *pieces, int count, long at) { return pwritev64(descriptor, pieces, count, at); }
