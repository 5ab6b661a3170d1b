/* Ordinary files, of which nothing is known: opening one may fail, and so may each transfer, or stop short. */

static int __seqc_open_file(int kind, int flags) {
  __seqc_atomic_begin();
  files file = __seqc_new_file(kind, flags);
  __seqc_mark_files(file, UNWRITABLE_FILES, !(flags & O_ACCMODE));
  __seqc_mark_files(file, UNREADABLE_FILES, (flags & O_ACCMODE) == O_WRONLY);
  __seqc_mark_files(file, APPENDING_FILES, flags & O_APPEND);
  int descriptor = __seqc_new_descriptor_from(0, file, flags);
  __seqc_atomic_end();
  return descriptor;
}

static int __seqc_open(const char *path, int flags) {
  enum { O_EXCL = 0200 };
  __seqc_cancellation_point();
  reads_string(path);
  if (flags & O_EXCL ? fails(FILE_ERRORS) : fails(FILE_ERRORS & ~(1 << EEXIST)))
    return -1;
  return __seqc_open_file(ORDINARY_FILES, flags);
}

int open(const char *path, int flags) { return __seqc_open(path, flags); }
int open64(const char *path, int flags) { return __seqc_open(path, flags); }
int __open_2(const char *path, int flags) { return __seqc_open(path, flags); }
int __open64_2(const char *path, int flags) { return __seqc_open(path, flags); }
int openat(int directory, const char *path, int flags) { return __seqc_open(path, flags); }
int openat64(int directory, const char *path, int flags) { return __seqc_open(path, flags); }
int creat(const char *path) { return __seqc_open(path, O_WRONLY); }
int creat64(const char *path) { return __seqc_open(path, O_WRONLY); }

/* How many bytes are transferred, or an error. Only a read can give none, at the end of the file. */
static long __seqc_ordinary_transfer(files file, unsigned long size, int writes) {
  if (__seqc_choose(1))
    return __seqc_choose(1) ? -EIO : __seqc_file_is(file, NONBLOCKING_FILES) ? -EAGAIN : writes ? -ENOSPC : -EISDIR;
  return writes && size ? 1 + __seqc_any_up_to(size - 1) : __seqc_any_up_to(size);
}

/* What is printed is dropped and what is scanned is arbitrary, which suits only an ordinary file. */
static void __seqc_expect_ordinary(int descriptor) {
  if (__seqc_file_of(descriptor) & ~__seqc_files(ORDINARY_FILES))
    __seqc_unmodelled("formatted or buffered input and output on a pipe or socket");
}

/* These descriptors can be made, set up and closed. To transfer anything or wait for them is cut. */

static int __seqc_open_unmodelled(int flags) {
  return __seqc_open_file(UNMODELLED_FILES, O_RDWR | flags & (O_NONBLOCK | O_CLOEXEC));
}

int socket(int domain, int type) { return __seqc_open_unmodelled(type); }

/* Only the timeouts and low-water marks change what a modelled call does. */
int setsockopt(int descriptor, int level, int option, const void *value, unsigned size) {
  enum { SOL_SOCKET = 1, SO_RCVLOWAT = 18, SO_SNDTIMEO = 21, SO_RCVTIMEO_NEW = 66, SO_SNDTIMEO_NEW };
  reads(value, size);
  files file = __seqc_look_up(descriptor);
  if (!file)
    return __seqc_fail_with(EBADF);
  if (__seqc_file_is(file, SOCKETS) && level == SOL_SOCKET &&
      (option >= SO_RCVLOWAT && option <= SO_SNDTIMEO || option == SO_RCVTIMEO_NEW || option == SO_SNDTIMEO_NEW))
    __seqc_unmodelled("a timeout or a low-water mark on a socket");
  return status(INVALID | DENIED);
}

int timerfd_create(int clock, int flags) { return __seqc_open_unmodelled(flags); }
int inotify_init(void) { return __seqc_open_unmodelled(0); }
int inotify_init1(int flags) { return __seqc_open_unmodelled(flags); }
