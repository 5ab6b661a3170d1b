// expect: --property race --rounds 4 --unwind 3 => race at 23
// A field of a local struct escapes to another thread. Main reads it by
// name before the join, without the lock the writer holds, so the read and
// the write are unordered. Watching only globals misses this race.
#include <assert.h>
#include <pthread.h>

struct download { int size; int received; };
pthread_mutex_t progress = PTHREAD_MUTEX_INITIALIZER;

void *transfer(void *arg) {
  int *received = arg;
  pthread_mutex_lock(&progress);
  *received = 64;
  pthread_mutex_unlock(&progress);
  return NULL;
}

int main(void) {
  struct download file = {64, 0};
  pthread_t fetcher;
  pthread_create(&fetcher, NULL, transfer, &file.received);
  int missing = file.size - file.received;
  pthread_join(fetcher, NULL);
  assert(missing == 0 || missing == 64);
  return 0;
}
