/* Permission regions for `seqc check --property race`. To any other compiler these macros mean nothing, so a project may keep
   a copy of this file.

   Each stands among the statements of a block, and says what the rest of that may use. It is a race if a thread comes to one while another
   thread has a permission for some of the same bytes, and one of the two is for writing. */
#ifndef SEQC_H
#define SEQC_H

#define SEQC_PERMIT_READ(object) SEQC_PERMIT_READ_ARRAY(&(object), 1)
#define SEQC_PERMIT_WRITE(object) SEQC_PERMIT_WRITE_ARRAY(&(object), 1)

/* For so many elements, from the one that `first` points to. */
#define SEQC_PERMIT_READ_ARRAY(first, count) SEQC_PERMIT_(__COUNTER__, first, (count) * sizeof *(first), 0)
#define SEQC_PERMIT_WRITE_ARRAY(first, count) SEQC_PERMIT_(__COUNTER__, first, (count) * sizeof *(first), 1)

#define SEQC_NAME_(number) seqc_permission_##number
#ifdef __SEQC__
void __seqc_permit(char *permission, const volatile void *start, unsigned long size, int writes);
void __seqc_revoke(char *permission);
#define SEQC_PERMIT_(number, start, size, writes) \
  char SEQC_NAME_(number) __attribute__((cleanup(__seqc_revoke))); \
  __seqc_permit(&SEQC_NAME_(number), start, size, writes)
#else
#define SEQC_PERMIT_(number, start, size, writes) \
  enum { SEQC_NAME_(number) }; \
  (void)sizeof(size)
#endif

#endif
