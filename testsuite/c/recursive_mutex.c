// expect: --property deadlock --rounds 5 --unwind 3 => no bug
// The owner of a recursive mutex may take it again. There is a single lock
// and each acquisition is matched by a release, so nobody waits for ever.
// The inner release must not free the lock: the total is only ever seen even.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t monitor;
int total;

void add_one(void) {
  pthread_mutex_lock(&monitor);
  total++;
  pthread_mutex_unlock(&monitor);
}

void *add_pair(void *arg) {
  pthread_mutex_lock(&monitor);
  assert(total % 2 == 0);
  add_one();
  add_one();
  pthread_mutex_unlock(&monitor);
  return arg;
}

int main(void) {
  pthread_mutexattr_t reentrant;
  pthread_mutexattr_init(&reentrant);
  pthread_mutexattr_settype(&reentrant, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&monitor, &reentrant);
  pthread_t partner;
  pthread_create(&partner, NULL, add_pair, NULL);
  add_pair(NULL);
  pthread_join(partner, NULL);
  assert(total == 4);
  return 0;
}
