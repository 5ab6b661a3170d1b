// expect: --property assert --rounds 5 --delays 3 --unwind 4 --contexts 5 => assert at 26
// A compound assignment to a plain object is a load followed by a store.
// One thread loads 0, the other sets its bit, and the first then stores
// only its own bit. Treating a statement as one step hides the failure.
#include <assert.h>
#include <pthread.h>

unsigned ready_mask;

void *start_disk(void *arg) {
  ready_mask |= 1u;
  return arg;
}

void *start_network(void *arg) {
  ready_mask |= 2u;
  return arg;
}

int main(void) {
  pthread_t disk, network;
  pthread_create(&disk, NULL, start_disk, NULL);
  pthread_create(&network, NULL, start_network, NULL);
  pthread_join(disk, NULL);
  pthread_join(network, NULL);
  assert(ready_mask == 3u);
  return 0;
}
