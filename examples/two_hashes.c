// Two threads compute the same hash, one of them two steps in each trip. `seqc prove` shows that they agree for every `n`.
#include <assert.h>
#include <pthread.h>

unsigned __VERIFIER_nondet_uint(void);

unsigned n, by_one, by_two;

static unsigned mix(unsigned hash, unsigned value) { return (hash ^ value) * 16777619; }

void *one_by_one(void *unused) {
  for (unsigned i = 0; i < 2 * n; i++)
    by_one = mix(by_one, i);
  return 0;
}

void *two_by_two(void *unused) {
  for (unsigned i = 0; i < 2 * n; i += 2)
    by_two = mix(mix(by_two, i), i + 1);
  return 0;
}

int main(void) {
  pthread_t a, b;
  n = __VERIFIER_nondet_uint();
  pthread_create(&a, 0, one_by_one, 0);
  pthread_create(&b, 0, two_by_two, 0);
  pthread_join(a, 0);
  pthread_join(b, 0);
  assert(by_one == by_two);
}
