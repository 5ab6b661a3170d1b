/* qsort and bsearch. The sort is stable, as glibc's is, but compares other pairs. */

/* In the widest words that fit, so that pointers and integers stay whole. */
static void __seqc_swap(char *one, char *other, unsigned long size) {
  for (unsigned long at = 0; at < size; at += size % sizeof(long) ? size % 4 ? 1 : 4 : sizeof(long)) {
    if (size % sizeof(long) == 0) {
      long held = *(long *)(one + at);
      *(long *)(one + at) = *(long *)(other + at);
      *(long *)(other + at) = held;
    } else if (size % 4 == 0) {
      int held = *(int *)(one + at);
      *(int *)(one + at) = *(int *)(other + at);
      *(int *)(other + at) = held;
    } else {
      char held = one[at];
      one[at] = other[at];
      other[at] = held;
    }
  }
}

void qsort_r(char *items, unsigned long count, unsigned long size, int (*compare)(void *, void *, void *), void *arg) {
  for (unsigned long sorted = 1; sorted < count; sorted++)
    for (unsigned long i = 0; i < sorted; i++) {
      char *later = items + (sorted - i) * size;
      if (compare(later - size, later, arg) <= 0)
        break;
      __seqc_swap(later - size, later, size);
    }
}

void qsort(void *items, unsigned long count, unsigned long size, int (*compare)(void *, void *, void *)) {
  qsort_r(items, count, size, compare, 0);
}

void *bsearch(void *key, char *items, unsigned long count, unsigned long size, int (*compare)(void *, void *)) {
  for (unsigned long low = 0, high = count; low < high;) {
    unsigned long middle = (low + high) / 2;
    int order = compare(key, items + middle * size);
    if (!order)
      return items + middle * size;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return 0;
}
