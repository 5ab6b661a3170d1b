// A thread spins on a flag, which `main` sets or forgets.
//
// expect: --property nontermination --unwind 2 => nontermination at 13
// expect: --property nontermination --unwind 2 -DSETS => no bug

#include <pthread.h>
#include <stdatomic.h>

atomic_int flag;

void *spinner(void *arg) {
  // It comes back here.
  while (!flag) {}
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spinner, NULL);
#ifdef SETS
  flag = 1;
#endif
  pthread_join(thread, NULL);
}
