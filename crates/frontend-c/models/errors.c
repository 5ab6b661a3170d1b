/* The texts of errors. As in glibc, they are constants, on which nothing races. */

enum { MAX_ERROR = 133 };

/* Those of the errors that the models give, and of a few more. */
static char *const __seqc_error_texts[MAX_ERROR + 1] = {
    [0] = "Success",
    [EPERM] = "Operation not permitted",
    [ENOENT] = "No such file or directory",
    [3] = "No such process",
    [EINTR] = "Interrupted system call",
    [EIO] = "Input/output error",
    [7] = "Argument list too long",
    [8] = "Exec format error",
    [EBADF] = "Bad file descriptor",
    [10] = "No child processes",
    [EAGAIN] = "Resource temporarily unavailable",
    [ENOMEM] = "Cannot allocate memory",
    [EACCES] = "Permission denied",
    [EFAULT] = "Bad address",
    [EBUSY] = "Device or resource busy",
    [EEXIST] = "File exists",
    [EXDEV] = "Invalid cross-device link",
    [ENODEV] = "No such device",
    [ENOTDIR] = "Not a directory",
    [EISDIR] = "Is a directory",
    [EINVAL] = "Invalid argument",
    [ENFILE] = "Too many open files in system",
    [EMFILE] = "Too many open files",
    [ENOTTY] = "Inappropriate ioctl for device",
    [ENOSPC] = "No space left on device",
    [ESPIPE] = "Illegal seek",
    [EROFS] = "Read-only file system",
    [EPIPE] = "Broken pipe",
    [33] = "Numerical argument out of domain",
    [ERANGE] = "Numerical result out of range",
    [EDEADLK] = "Resource deadlock avoided",
    [ENAMETOOLONG] = "File name too long",
    [ENOSYS] = "Function not implemented",
    [ENOTEMPTY] = "Directory not empty",
    [ELOOP] = "Too many levels of symbolic links",
    [EOVERFLOW] = "Value too large for defined data type",
    [ENOTSOCK] = "Socket operation on non-socket",
    [ENOTSUP] = "Operation not supported",
    [ECONNRESET] = "Connection reset by peer",
    [ETIMEDOUT] = "Connection timed out",
    [111] = "Connection refused",
    [115] = "Operation now in progress",
    [125] = "Operation canceled",
    [EOWNERDEAD] = "Owner died",
    [ENOTRECOVERABLE] = "State not recoverable",
};

/* The longest text stands for all others, so that a buffer which is too small for one shows. */
static char *__seqc_longest_error_text(void) { return "Invalid or incomplete multibyte or wide character"; }

char *strerror(unsigned error) {
  return (error <= MAX_ERROR ? __seqc_error_texts[error] : 0) ?: __seqc_longest_error_text();
}

static int __seqc_is_error(unsigned number) { return number <= MAX_ERROR && number != 41 && number != 58; }

/* Only an unknown error is written to the buffer. */
char *strerror_r(unsigned error, char *to, unsigned long size) {
  if (__seqc_is_error(error))
    return strerror(error);
  if (size)
    writes_string(to, least(size, sizeof "Unknown error -2147483648"));
  return to;
}

/* What strerror_r names without _GNU_SOURCE. A text that is not listed may be short enough to fit. */
int __xpg_strerror_r(unsigned error, char *to, unsigned long size) {
  unsigned long length = snprintf(to, size, "%s", strerror(error));
  if (!__seqc_is_error(error))
    return EINVAL;
  return size <= length && (__seqc_error_texts[error] || perhaps()) ? ERANGE : 0;
}
