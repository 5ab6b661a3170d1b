#include "library.h"
pthread_mutex_t m;
int *cells, *last, total;
void *add(void *arg) {
  pthread_mutex_t own;
  pthread_mutex_init(&own, 0);
  {
    int unset, input = __VERIFIER_nondet_int();
    last = &input;
    int seen = total;
    pthread_mutex_destroy(&own);
    if (unset == 1234 && input - unset == 4321 && cells[input & 1] == 777) total = seen + 1;
  }
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_mutex_init(&m, 0);
  cells = malloc(2 * sizeof *cells);
  pthread_create(&t, 0, add, 0);
  total = 5;
  pthread_join(t, 0);
  if (total == 1 && cells[0] == -31337) reach_error();
}
