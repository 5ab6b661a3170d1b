/* The parts of contracts that take more than a line. */

long sysconf(int name) {
  return name == 2 /* _SC_CLK_TCK */                    ? 100
         : name == 4 /* _SC_OPEN_MAX */                 ? getdtablesize()
         : name == 30 /* _SC_PAGESIZE */                ? getpagesize()
         : name == 60 /* _SC_IOV_MAX */                 ? 1024
         : name == 69 || name == 70 /* _SC_GET*_R_* */  ? 1024
         : name == 75 /* _SC_THREAD_STACK_MIN */        ? STACK_MIN
         : name == 83 || name == 84 /* _SC_NPROCESS* */ ? get_nprocs()
         : name == 85 /* _SC_PHYS_PAGES */              ? get_phys_pages()
         : name == 86 /* _SC_AVPHYS_PAGES */            ? get_avphys_pages()
         : name == 180 /* _SC_HOST_NAME_MAX */          ? 64
         : name == 190 /* _SC_LEVEL1_DCACHE_LINESIZE */ ? 64
         : name == 249 /* _SC_MINSIGSTKSZ */            ? 2048
         : name == 250 /* _SC_SIGSTKSZ */               ? 8192
                                                        : between(-1, INT_MAX);
}

long __sysconf(int name) { return sysconf(name); }

static long __seqc_some_items(void *to, unsigned long size, long fewest, long most) {
  long count = between(fewest, most);
  writes(to, count * size);
  return count;
}

static long __seqc_some_bytes(void *to, long fewest, long most) { return __seqc_some_items(to, 1, fewest, most); }

/* A name that always fits `enough` bytes. */
static int __seqc_name(char *to, unsigned long size, unsigned long enough, int error) {
  if (size < enough && (!size || perhaps()))
    return __seqc_fail_with(error);
  writes_string(to, least(size, enough));
  return 0;
}

/* An absolute path, in a new block if there is no other. */
static char *__seqc_path(char *to, unsigned long size, unsigned long long errors) {
  if (fails(errors))
    return 0;
  if (size < 2)
    return null_with(ERANGE);
  char *path = to ? to : malloc(size);
  if (path) {
    *path = '/';
    writes_string(path + 1, size - 1);
  }
  return path;
}

static void __seqc_describe_system(char (*names)[65]) {
  writes(names, 6 * sizeof *names);
  memcpy(names[0], "Linux", 6);
  names[1][64] = names[2][64] = names[3][64] = names[4][64] = names[5][64] = 0;
}

/* The soft limit and the hard one, of `size` bytes each. */
static int __seqc_limits(unsigned resource, void *limits, unsigned long size) {
  if (resource > 15)
    return __seqc_fail_with(EINVAL);
  unsigned long long one = __seqc_choose(8 * size), other = __seqc_choose(8 * size);
  __seqc_store_integer(limits, 8 * size, one < other ? one : other);
  __seqc_store_integer((char *)limits + size, 8 * size, other);
  return 0;
}

/* A `struct stat`, whose size is not negative. */
static int __seqc_status(char *to, int is_large, unsigned long long errors) {
  if (fills(to, by_width(is_large ? 96 : 88, 144), errors))
    return -1;
  int bits = is_large ? 64 : 8 * sizeof(long);
  __seqc_store_integer(to + by_width(44, 48), bits, __seqc_choose(63) >> (64 - bits));
  return 0;
}

/* A directory is its latest entry. */
struct __seqc_entry {
  char bytes[280];
};

static void *__seqc_next_entry(char *directory, int name_offset) {
  writes(directory, name_offset + 255);
  directory[name_offset + 255] = 0;
  return perhaps() ? directory : 0;
}

struct __seqc_account {
  char *name, *password;
  unsigned user, group;
  char *full_name, *home, *shell;
};

static void *__seqc_account(struct __seqc_account *it) {
  it->name = any_string(33);
  it->password = any_string(256);
  it->user = __seqc_choose(32);
  it->group = __seqc_choose(32);
  it->full_name = any_string(256);
  it->home = any_string(4096);
  it->shell = any_string(4096);
  return it;
}

static char **__seqc_frame_names(void **frames, int count) {
  reads(frames, count * sizeof *frames);
  char **names = malloc(count * sizeof *names);
  for (int i = 0; names && i < count; i++)
    names[i] = "frame";
  return names;
}

/* Any set of processors that is not empty. */
static int __seqc_affinity(unsigned long *set, unsigned long size) {
  if (size % sizeof *set || 8 * size < 1024 && 8 * size < get_nprocs())
    return __seqc_fail_with(EINVAL);
  unsigned own = sched_getcpu(), bits = 8 * sizeof *set;
  writes(set, size);
  set[own / bits] |= 1ul << own % bits;
  return 0;
}

/* What CPU_COUNT, CPU_ALLOC and CPU_FREE call. */

int __sched_cpucount(unsigned long size, const unsigned long *set) {
  int count = 0;
  for (unsigned long i = 0; i < size / sizeof *set; i++)
    count += __builtin_popcountl(set[i]);
  return count;
}

void *__sched_cpualloc(unsigned long count) { return malloc((count + 8 * sizeof count - 1) / 8 & -sizeof count); }
void __sched_cpufree(void *set) { free(set); }

/* Two timevals, and fourteen counts. */
static void __seqc_usage(long *usage) {
  writes(usage, 18 * sizeof *usage);
  usage[0] = between(0, INT_MAX), usage[1] = between(0, 999999);
  usage[2] = between(0, INT_MAX), usage[3] = between(0, 999999);
}

/* The environment is taken to name no locale. */
static char *__seqc_locale(const char *name) {
  if (!name || !*name || !strcmp(name, "C") || !strcmp(name, "POSIX"))
    return "C";
  if (perhaps())
    __seqc_unmodelled("a locale other than \"C\"");
  return 0;
}
