#include <stdatomic.h>
#include "library.h"
pthread_mutex_t m;
atomic_int count;
atomic_flag taken = ATOMIC_FLAG_INIT;
void *worker(void *arg) {
  int seen = atomic_load(&count);
  if (!atomic_flag_test_and_set(&taken)) atomic_compare_exchange_weak(&count, &seen, 7);
  atomic_store_explicit(&count, atomic_fetch_add(&count, 1) + seen, memory_order_seq_cst);
  return 0;
}
int main(void) {
  pthread_t t;
  atomic_init(&count, 1);
  pthread_mutex_init(&m, 0);
  pthread_create(&t, 0, worker, 0);
  atomic_thread_fence(memory_order_seq_cst);
  if (atomic_exchange(&count, 3) == 2) reach_error();
}
