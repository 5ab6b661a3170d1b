// Each access holds the lock, so there is no data race. But both threads can pass the test.
#include <pthread.h>
#include <seqc.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int balance = 100;

void *withdraw(void *unused) {
  SEQC_PERMIT_WRITE(balance);
  pthread_mutex_lock(&lock);
  int is_covered = balance >= 80;
  pthread_mutex_unlock(&lock);
  if (!is_covered)
    return NULL;
  pthread_mutex_lock(&lock);
  balance -= 80;
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, withdraw, NULL);
  withdraw(NULL);
  pthread_join(other, NULL);
}
