// Each thread takes one mutex, tries the other, and starts over if that is taken. In one order there is no livelock.
//
// expect: --property nontermination --rounds 3 --delays 4 --contexts 5 --pending - --unwind 1 => nontermination at 20
// expect: --property nontermination --rounds 2 --unwind 1 -DORDERED => no bug

#include <pthread.h>

pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;

#ifdef ORDERED
#define SECOND_THREADS_MUTEXES &a, &b
#else
#define SECOND_THREADS_MUTEXES &b, &a
#endif

void take_both(pthread_mutex_t *first, pthread_mutex_t *second) {
  for (;;) {
    pthread_mutex_lock(first);
    // This fails each time.
    if (pthread_mutex_trylock(second) == 0) break;
    pthread_mutex_unlock(first);
  }
  pthread_mutex_unlock(second);
  pthread_mutex_unlock(first);
}

void *other(void *arg) {
  take_both(SECOND_THREADS_MUTEXES);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, other, NULL);
  take_both(&a, &b);
  pthread_join(thread, NULL);
}
