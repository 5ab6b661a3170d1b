// expect: --property assert --rounds 5 --unwind 3 => no bug
// One thread redirects a shared pointer while another writes through it.
// The pointer is read once, under the lock, so exactly one of the two
// gauges receives the sample and the other keeps its initial value.
#include <assert.h>
#include <pthread.h>

int primary = 10, backup = 20;
int *active = &primary;
pthread_mutex_t route = PTHREAD_MUTEX_INITIALIZER;

void *fail_over(void *arg) {
  pthread_mutex_lock(&route);
  active = &backup;
  pthread_mutex_unlock(&route);
  return arg;
}

void *record(void *arg) {
  pthread_mutex_lock(&route);
  int *gauge = active;
  pthread_mutex_unlock(&route);
  *gauge += 5;
  return arg;
}

int main(void) {
  pthread_t operator, sensor;
  pthread_create(&operator, NULL, fail_over, NULL);
  pthread_create(&sensor, NULL, record, NULL);
  pthread_join(operator, NULL);
  pthread_join(sensor, NULL);
  assert(active == &backup);
  assert((primary == 15 && backup == 20) || (primary == 10 && backup == 25));
  return 0;
}
