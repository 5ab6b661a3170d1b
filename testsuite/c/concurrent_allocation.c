// expect: --property assert --rounds 5 --unwind 3 => no bug
// Two threads allocate at the same time, on the stack and on the heap.
// Live objects never overlap, so each thread reads back what it wrote and
// the results differ. An allocator model that can be interrupted fails here.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

void stamp(long *where, long tag) { *where = tag; }

void *make_label(void *arg) {
  long tag = (long)arg, draft;
  stamp(&draft, tag);
  long *label = malloc(sizeof *label);
  if (label)
    stamp(label, draft);
  assert(draft == tag);
  return label;
}

int main(void) {
  pthread_t left, right;
  void *first, *second;
  pthread_create(&left, NULL, make_label, (void *)11L);
  pthread_create(&right, NULL, make_label, (void *)22L);
  pthread_join(left, &first);
  pthread_join(right, &second);
  if (first && second) {
    assert(first != second);
    assert(*(long *)first == 11 && *(long *)second == 22);
  }
  free(first);
  free(second);
  return 0;
}
