// Each thread raises its flag and then looks at the other's. On x86 both can miss it.
//
//   seqc check examples/store_buffer.c --memory-model tso
//   seqc check examples/store_buffer.c --memory-model tso -DFENCED

#include <assert.h>
#include <pthread.h>

#ifdef FENCED
#define FENCE() __sync_synchronize()
#else
#define FENCE()
#endif

int left_flag, right_flag, left_saw;

void *left(void *arg) {
  left_flag = 1;
  FENCE();
  left_saw = right_flag;
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, left, NULL);
  right_flag = 1;
  FENCE();
  int right_saw = left_flag;
  pthread_join(thread, NULL);
  assert(left_saw || right_saw);
}
