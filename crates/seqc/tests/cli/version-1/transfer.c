// Two transfers lock the same accounts in opposite orders.
#include <pthread.h>

struct account {
  pthread_mutex_t lock;
  int balance;
};

struct account tenant = {PTHREAD_MUTEX_INITIALIZER, 900};
struct account landlord = {PTHREAD_MUTEX_INITIALIZER, 50};

void transfer(struct account *from, struct account *to, int amount) {
  pthread_mutex_lock(&from->lock);
  from->balance -= amount;
  pthread_mutex_lock(&to->lock);
  to->balance += amount;
  pthread_mutex_unlock(&to->lock);
  pthread_mutex_unlock(&from->lock);
}

void *pay_rent(void *arg) {
  transfer(&tenant, &landlord, 700);
  return NULL;
}

void *refund(void *arg) {
  transfer(&landlord, &tenant, 20);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, pay_rent, NULL);
  pthread_create(&b, NULL, refund, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
