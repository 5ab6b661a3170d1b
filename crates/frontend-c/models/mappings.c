/* A mapping is a block on the heap, of whole pages. */

enum { MAP_SHARED = 1, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, PROT_READ = 1, PROT_WRITE, PROT_READ_WRITE };

static unsigned long __seqc_whole_pages(unsigned long size) { return size + getpagesize() - 1 & -getpagesize(); }

/* A private mapping of a file may hold anything. */
static char *__seqc_writable_pages(unsigned long size, int flags) {
  char *pages = __seqc_alloc(__seqc_whole_pages(size), 1);
  if (!(flags & MAP_ANONYMOUS))
    writes(pages, size);
  return pages;
}

/* Those of a file are arbitrary by never being written. */
static char *__seqc_read_only_pages(unsigned long size, int flags) {
  if (__seqc_uses("mprotect") || __seqc_checks("uninitialized") && !(flags & MAP_ANONYMOUS))
    __seqc_unmodelled("a read-only mapping, with `mprotect` or the property `uninitialized`");
  if (flags & MAP_ANONYMOUS)
    return __seqc_alloc_read_only(__seqc_whole_pages(size), 1);
  return __seqc_alloc_read_only(__seqc_whole_pages(size), 0);
}

void *mmap(void *hint, unsigned long size, int protection, int flags) {
  if (flags & MAP_FIXED || !(protection & PROT_READ))
    __seqc_unmodelled("a mapping at a fixed address, or without access");
  if (flags & MAP_SHARED && (!(flags & MAP_ANONYMOUS) || __seqc_forks()))
    __seqc_unmodelled("a mapping that is shared with a file or a process");
  if (!size)
    return (void *)(long)__seqc_fail_with(EINVAL);
  if (!(flags & MAP_ANONYMOUS) && fails(1 << EACCES | 1 << EBADF | 1 << ENODEV))
    return (void *)-1;
  if (__seqc_allocation_fails() || !__seqc_whole_pages(size))
    return (void *)(long)__seqc_fail_with(ENOMEM);
  char *pages = protection & PROT_WRITE ? __seqc_writable_pages(size, flags) : __seqc_read_only_pages(size, flags);
  __seqc_set_ghost(pages, MAPPING_SIZE, __seqc_whole_pages(size));
  return pages;
}

void *mmap64(void *hint, unsigned long size, int protection, int flags) { return mmap(hint, size, protection, flags); }

int munmap(void *pages, unsigned long size) {
  if (!size)
    return __seqc_fail_with(EINVAL);
  if (__seqc_ghost(pages, MAPPING_SIZE) != __seqc_whole_pages(size))
    __seqc_unmodelled("unmapping what is not one whole mapping");
  free(pages);
  return 0;
}

int mprotect(void *pages, unsigned long size, int protection) {
  if ((protection & PROT_READ_WRITE) != PROT_READ_WRITE)
    __seqc_unmodelled("taking away access to memory");
  return 0;
}

int madvise(void *pages, unsigned long size, int advice) {
  if (advice == 4 /* MADV_DONTNEED */ || advice == 8 /* MADV_FREE */ || advice == 9 /* MADV_REMOVE */)
    __seqc_unmodelled("advice that discards memory");
  return status(INVALID);
}
