#include "library.h"
char name[8] = "worker";
pthread_mutex_t locks[12];
int count;
void *worker(void *arg) {
  printf("%s starts\n", name);
  for (int i = 0; i < 3; i++) {
    int step = 1, *by = &step;
    pthread_mutex_lock(&locks[(long)arg]);
    count += *by;
    pthread_mutex_unlock(&locks[(long)arg]);
  }
  return 0;
}
int main(void) {
  pthread_t t, u;
  for (int i = 0; i < 12; i++) pthread_mutex_init(&locks[i], 0);
  pthread_create(&t, 0, worker, (void *)0);
  pthread_create(&u, 0, worker, (void *)1);
  pthread_join(t, 0);
  pthread_join(u, 0);
  if (count == 2) reach_error();
}
