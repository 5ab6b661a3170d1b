#include "library.h"
pthread_mutex_t m;
pthread_cond_t c;
int ready;
void *waiter(void *arg) {
  if (!ready) {
    pthread_mutex_lock(&m);
    pthread_cond_wait(&c, &m);
    pthread_mutex_unlock(&m);
  }
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_mutex_init(&m, 0);
  pthread_cond_init(&c, 0);
  pthread_create(&t, 0, waiter, 0);
  ready = 1;
  pthread_cond_signal(&c);
  pthread_join(t, 0);
  pthread_cond_destroy(&c);
  pthread_mutex_destroy(&m);
}
