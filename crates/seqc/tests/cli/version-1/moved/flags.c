#include "library.h"
pthread_mutex_t m, n;
volatile int mine, yours, inside;
void *other(void *arg) {
  pthread_mutex_init(&n, 0);
  yours = 1;
  while (mine);
  if (inside) reach_error();
  yours = 0;
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_mutex_init(&m, 0);
  pthread_create(&t, 0, other, 0);
  pthread_mutex_destroy(&m);
  mine = 1;
  while (yours);
  inside = 1;
  inside = 0;
  mine = 0;
  pthread_join(t, 0);
}
