// expect: --property deadlock --rounds 5 --unwind 3 => no bug
// The worker waits for a job that never comes. Main can always proceed,
// because the worker gives up the lock while it waits, and returning from
// main ends the process. A thread still asleep at exit is not a deadlock.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
int pending, served;

void *serve(void *arg) {
  pthread_mutex_lock(&queue);
  while (pending == 0)
    pthread_cond_wait(&arrived, &queue);
  served++;
  pthread_mutex_unlock(&queue);
  return arg;
}

int main(void) {
  pthread_t worker;
  pthread_create(&worker, NULL, serve, NULL);
  pthread_mutex_lock(&queue);
  assert(served == 0);
  pthread_mutex_unlock(&queue);
  return 0;
}
