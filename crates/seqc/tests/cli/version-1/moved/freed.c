#include "library.h"
struct job { pthread_mutex_t m; int done; } *current;
char scratch[4096];
void *worker(void *arg) {
  struct job *job = current;
  if (job) job->done = 1;
  return 0;
}
int main(void) {
  pthread_t t;
  struct job *job = malloc(sizeof *job);
  pthread_mutex_init(&job->m, 0);
  current = job;
  pthread_create(&t, 0, worker, 0);
  memset(scratch, 1, sizeof scratch);
  if (!job->done) current = 0;
  else return 0;
  pthread_mutex_destroy(&job->m);
  free(job);
  pthread_join(t, 0);
}
