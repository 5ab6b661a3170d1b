/* The table of contracts: for each function, what it reads and writes, what it may return, and its errors.

   To add one, add a line in the words of clauses.c. Parameters at the end that it does not use are left out. A
   contract must allow all that Linux and glibc may do, so it is for calls whose outcome depends on the world outside
   the program. A pure function needs an exact model, or none. */

/* The machine. What nothing defines is arbitrary, and the same for the whole run. */

extern const unsigned short __seqc_processors, __seqc_user, __seqc_group;

int getpagesize(void) { return 4096; }
int __getpagesize(void) { return getpagesize(); }
int get_nprocs(void) { return 1 + __seqc_processors % 1024; }
int get_nprocs_conf(void) { return get_nprocs(); }
int sched_getcpu(void) { return between(0, get_nprocs() - 1); }
long get_phys_pages(void) { return between(1, INT_MAX); }
long get_avphys_pages(void) { return between(0, INT_MAX); }
int getdtablesize(void) { return between(20, 1 << 30); }
unsigned long getauxval(unsigned long type) { return type == 6 /* AT_PAGESZ */ ? getpagesize() : __seqc_choose(32); }
int getloadavg(double *loads, int count) { return writes(loads, least(count, 3) * 8), least(count, 3); }
int sysinfo(void *info) { return writes(info, by_width(64, 112)), 0; }
int uname(char (*names)[65]) { return __seqc_describe_system(names), 0; }
int gethostname(char *name, unsigned long size) { return __seqc_name(name, size, 65, ENAMETOOLONG); }
int getdomainname(char *name, unsigned long size) { return __seqc_name(name, size, 65, EINVAL); }
long gethostid(void) { return (int)__seqc_choose(32); }
const char *gnu_get_libc_version(void) { return "2.36"; }
const char *gnu_get_libc_release(void) { return "stable"; }

/* The process. */

int getpgrp(void) { return between(1, 1 << 22); }
unsigned getuid(void) { return __seqc_user; }
unsigned geteuid(void) { return getuid(); }
unsigned getgid(void) { return __seqc_group; }
unsigned getegid(void) { return getgid(); }
unsigned umask(void) { return __seqc_choose(9); }
int getrlimit(unsigned resource, unsigned long *limits) { return __seqc_limits(resource, limits, sizeof *limits); }
int getrlimit64(unsigned resource, void *limits) { return __seqc_limits(resource, limits, 8); }
int setrlimit(int resource, const long *limits) { return reads(limits, 2 * sizeof *limits), status(DENIED | INVALID); }
int setrlimit64(int resource, const void *limits) { return reads(limits, 16), status(DENIED | INVALID); }
int getrusage(int who, long *usage) { return __seqc_usage(usage), 0; }
long times(long *usage) { return writes(usage, usage ? 4 * sizeof *usage : 0), between(0, INT_MAX); }
int getpriority(void) { return between(-20, 19); }
int setpriority(void) { return status(DENIED); }
int nice(void) { return fails(1 << EPERM) ? -1 : between(-20, 19); }
char *getlogin(void) { static char state; return races_on(&state), fails(1 << ENOENT) ? 0 : any_string(33); }
int getlogin_r(char *name, unsigned long size) { return -__seqc_name(name, size, 33, ERANGE) * ERANGE; }
void *getpwuid(void) { static struct __seqc_account user; return perhaps() ? 0 : __seqc_account(&user); }
void *getpwnam(const char *name) { return reads_string(name), getpwuid(); }
char *setlocale(int category, const char *name) { return __seqc_locale(name); }

/* Scheduling, which changes nothing: any thread may run at any time. */

int sched_getaffinity(int process, unsigned long size, void *set) { return __seqc_affinity(set, size); }
int sched_setaffinity(int process, unsigned long size, void *set) { return reads(set, size), status(INVALID); }
int pthread_getaffinity_np(long thread, unsigned long size, void *set) { return -__seqc_affinity(set, size) * EINVAL; }
int sched_get_priority_min(unsigned policy) { return policy - 1 < 2; }
int sched_get_priority_max(unsigned policy) { return policy - 1 < 2 ? 99 : 0; }
int sched_getscheduler(void) { return between(0, 5); }
int sched_setscheduler(int process, int policy, int *priority) { return reads(priority, 4), status(DENIED | INVALID); }
int sched_getparam(int process, int *priority) { return *priority = between(0, 99), 0; }
int sched_setparam(int process, int *priority) { return reads(priority, 4), status(DENIED | INVALID); }
int pthread_getschedparam(long thread, int *policy, int *at) { return *policy = between(0, 5), sched_getparam(0, at); }
int pthread_setschedparam(long thread, int policy, int *at) { return reads(at, 4), error_of(1 << EPERM | INVALID); }
int pthread_setschedprio(void) { return error_of(1 << EPERM | INVALID); }
int pthread_setaffinity_np(long thread, unsigned long size, void *set) { return reads(set, size), error_of(INVALID); }
int pthread_getconcurrency(void) { return between(0, INT_MAX); }
int pthread_getcpuclockid(long thread, int *clock) { return *clock = 3 /* CLOCK_THREAD_CPUTIME_ID */, 0; }

/* Randomness. None of it depends on a seed. */

static char __seqc_rand48;

int rand(void) { return __seqc_choose(31); }
long random(void) { return __seqc_choose(31); }
void srand(void) {}
void srandom(void) {}
int rand_r(unsigned *seed) { return reads(seed, 4), writes(seed, 4), rand(); }
long nrand48(short *seed) { return reads(seed, 6), writes(seed, 6), rand(); }
long jrand48(short *seed) { return reads(seed, 6), writes(seed, 6), (int)__seqc_choose(32); }
double erand48(short *seed) { return reads(seed, 6), writes(seed, 6), __seqc_choose(48) * 0x1p-48; }
void srand48(void) { races_on(&__seqc_rand48); }
long lrand48(void) { return races_on(&__seqc_rand48), rand(); }
long mrand48(void) { return races_on(&__seqc_rand48), (int)__seqc_choose(32); }
double drand48(void) { return races_on(&__seqc_rand48), __seqc_choose(48) * 0x1p-48; }
unsigned arc4random(void) { return __seqc_choose(32); }
unsigned arc4random_uniform(unsigned bound) { return bound ? between(0, bound - 1) : 0; }
void arc4random_buf(void *to, unsigned long size) { writes(to, size); }
int getentropy(void *to, unsigned long size) { return size > 256 ? __seqc_fail_with(EIO) : (writes(to, size), 0); }

/* The file system, which may hold anything, and may change between any two calls. */

int access(const char *path) { return reads_string(path), status(PATH_ERRORS | 1 << EROFS); }
int faccessat(int directory, const char *path) { return access(path); }
int stat(const char *path, void *to) { return reads_string(path), __seqc_status(to, 0, PATH_ERRORS); }
int stat64(const char *path, void *to) { return reads_string(path), __seqc_status(to, 1, PATH_ERRORS); }
int lstat(const char *path, void *to) { return stat(path, to); }
int lstat64(const char *path, void *to) { return stat64(path, to); }
int fstat(int file, void *to) { return __seqc_status(to, 0, 1 << EBADF); }
int fstat64(int file, void *to) { return __seqc_status(to, 1, 1 << EBADF); }
int fstatat(int directory, const char *path, void *to) { return stat(path, to); }
int fstatat64(int directory, const char *path, void *to) { return stat64(path, to); }
int statfs(const char *path, void *to) { return reads_string(path), fills(to, by_width(64, 120), PATH_ERRORS); }
int statfs64(const char *path, void *to) { return reads_string(path), fills(to, by_width(84, 120), PATH_ERRORS); }
int statvfs(const char *path, void *to) { return reads_string(path), fills(to, by_width(72, 112), PATH_ERRORS); }
long pathconf(const char *path) { return reads_string(path), fails(PATH_ERRORS) ? -1 : between(1, INT_MAX); }
int unlink(const char *path) { return reads_string(path), status(FILE_ERRORS); }
int unlinkat(int directory, const char *path) { return unlink(path); }
int remove(const char *path) { return unlink(path); }
int mkdir(const char *path) { return unlink(path); }
int rmdir(const char *path) { return unlink(path); }
int mkfifo(const char *path) { return unlink(path); }
int chmod(const char *path) { return unlink(path); }
int chown(const char *path) { return unlink(path); }
int lchown(const char *path) { return unlink(path); }
int truncate(const char *path) { return unlink(path); }
int utimes(const char *path, const long *at) { return reads(at, at ? 4 * sizeof *at : 0), unlink(path); }
int rename(const char *from, const char *to) { return reads_string(from), unlink(to); }
int link(const char *from, const char *to) { return rename(from, to); }
int symlink(const char *from, const char *to) { return rename(from, to); }
int chdir(const char *path) { return reads_string(path), status(PATH_ERRORS); }
char *getcwd(char *to, unsigned long size) { return __seqc_path(to, size ? size : 4096, 1 << ERANGE | 1 << ENOENT); }
char *realpath(const char *path, char *to) { return reads_string(path), __seqc_path(to, 4096, PATH_ERRORS); }
long readlink(const char *path, char *to, unsigned long n) { return access(path) ? -1 : __seqc_some_bytes(to, 1, n); }
int fchmod(void) { return status(DENIED | DEVICE_ERRORS); }
int fchown(void) { return status(DENIED | DEVICE_ERRORS); }
int ftruncate(void) { return status(DENIED | DEVICE_ERRORS); }
int ftruncate64(void) { return ftruncate(); }
int fsync(void) { return __seqc_cancellation_point(), status(DEVICE_ERRORS); }
int fdatasync(void) { return fsync(); }
void sync(void) {}
int posix_fadvise(void) { return error_of(1 << EBADF | 1 << ESPIPE); }
int posix_fallocate(void) { return error_of(DEVICE_ERRORS | 1 << ESPIPE); }
int isatty(void) { return !fails(1 << EBADF | 1 << ENOTTY); }
char *ttyname(void) { static char state; return races_on(&state), isatty() ? any_string(64) : 0; }
void *opendir(const char *path) { return access(path) ? 0 : calloc(1, sizeof(struct __seqc_entry)); }
void *readdir(void *directory) { return __seqc_next_entry(directory, by_width(11, 19)); }
void *readdir64(void *directory) { return __seqc_next_entry(directory, 19); }
void rewinddir(void *directory) { __seqc_valid(directory); }
int closedir(void *directory) { return directory ? (free(directory), 0) : __seqc_fail_with(EINVAL); }

/* Memory. */

int mlock(void) { return status(1 << EPERM | 1 << ENOMEM | 1 << EAGAIN); }
int mlockall(void) { return mlock(); }
int munlock(void) { return 0; }
int munlockall(void) { return 0; }
int msync(void) { return status(1 << EIO); }
int posix_madvise(void) { return 0; }
int malloc_trim(void) { return perhaps(); }
int mallopt(void) { return perhaps(); }

/* Code outside the program. To call any of it is a cut. */

void *dlopen(const char *path) { static char library; return reads_string(path ? path : ""), perhaps() ? &library : 0; }
void *dlsym(void *library, const char *name) { return reads_string(name), perhaps() ? __seqc_unknown_function() : 0; }
void *dlvsym(void *library, const char *name) { return dlsym(library, name); }
int dlclose(void) { return 0; }
char *dlerror(void) { return perhaps() ? __seqc_longest_error_text() : 0; }
int backtrace(void **frames, int most) { return __seqc_some_items(frames, sizeof *frames, most > 0, most); }
void backtrace_symbols_fd(void **frames, int count) { reads(frames, count * sizeof *frames); }
char **backtrace_symbols(void **frames, int count) { return __seqc_frame_names(frames, count); }
const char *strsignal(void) { return "signal"; }
const char *gai_strerror(void) { return __seqc_longest_error_text(); }
