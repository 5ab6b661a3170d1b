/* What <seqc.h> calls. Of the permissions in force for an object, any one may be watched, and each new one is compared with
   that. So no list has to be gone through. */

/* These have one row. A thread gets a number when it is first watched. */
extern struct {
  unsigned long count;
} __seqc_permitted[];

extern _Thread_local struct {
  unsigned long number;
} __seqc_permitted_thread[];

/* `permission` is a local that lasts as long. If it is the watched one, it knows its object. */
void __seqc_permit(char *permission, const void *start, unsigned long size, int writes) {
  if (!__seqc_checks("race"))
    return;
  if ((long)size < 0)
    __seqc_violate("a permission is for a negative number of elements");
  __seqc_switch();
  if (writes)
    __seqc_note("permits_write", "", start, size);
  else
    __seqc_note("permits_read", "", start, size);
  char *object = __seqc_object_start(start);
  if (!object || !size)
    return;
  unsigned long first = (char *)start - object, holder = __seqc_ghost(object, PERMIT_HOLDER);
  if (holder) {
    if (holder != __seqc_permitted_thread[0].number && (writes || __seqc_ghost(object, PERMIT_WRITES)) &&
        first < __seqc_ghost(object, PERMIT_END) && __seqc_ghost(object, PERMIT_FIRST) < first + size)
      __seqc_conflict();
    return;
  }
  if (!__seqc_choose(1))
    return;
  if (!__seqc_permitted_thread[0].number)
    __seqc_permitted_thread[0].number = ++__seqc_permitted[0].count;
  __seqc_set_ghost(object, PERMIT_HOLDER, __seqc_permitted_thread[0].number);
  __seqc_set_ghost(object, PERMIT_WRITES, writes);
  __seqc_set_ghost(object, PERMIT_FIRST, first);
  __seqc_set_ghost(object, PERMIT_END, first + size);
  __seqc_set_ghost(permission, PERMIT_OBJECT, (unsigned long)object);
}

void __seqc_revoke(char *permission) {
  if (!__seqc_checks("race"))
    return;
  void *object = (void *)__seqc_ghost(permission, PERMIT_OBJECT);
  if (object) {
    __seqc_switch();
    __seqc_set_ghost(object, PERMIT_HOLDER, 0);
    __seqc_set_ghost(permission, PERMIT_OBJECT, 0);
  }
  __seqc_note("revokes", "");
}
