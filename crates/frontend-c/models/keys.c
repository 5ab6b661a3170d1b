/* Thread-specific data. A key is a small number, and is not given out again once it is deleted. */

enum { MAX_KEYS = 16 };

/* Only the addresses matter: they have the ghost slots. */
static char __seqc_keys[MAX_KEYS];
static _Thread_local void *__seqc_key_values[MAX_KEYS];
/* A bit for each key whose value is not null in this thread. */
static _Thread_local unsigned __seqc_keys_set;

int pthread_key_create(unsigned *key, void (*destructor)(void *)) {
  __seqc_yield();
  unsigned long count = __seqc_ghost(__seqc_keys, KEY_COUNT);
  if (count == MAX_KEYS)
    __seqc_unmodelled("more than 16 thread-specific keys");
  __seqc_set_ghost(__seqc_keys, KEY_COUNT, count + 1);
  __seqc_set_ghost(__seqc_keys + count, KEY_DESTRUCTOR, (unsigned long)destructor);
  *key = count;
  return 0;
}

static int __seqc_is_deleted(unsigned key) {
  return __seqc_uses("pthread_key_delete") && (__seqc_switch(), __seqc_ghost(__seqc_keys + key, KEY_DELETED));
}

static int __seqc_is_key(unsigned key) { return key < __seqc_ghost(__seqc_keys, KEY_COUNT) && !__seqc_is_deleted(key); }

int pthread_key_delete(unsigned key) {
  __seqc_yield();
  if (!__seqc_is_key(key))
    return EINVAL;
  __seqc_set_ghost(__seqc_keys + key, KEY_DELETED, 1);
  __seqc_set_ghost(__seqc_keys + key, KEY_DESTRUCTOR, 0);
  return 0;
}

void *pthread_getspecific(unsigned key) { return key < MAX_KEYS && !__seqc_is_deleted(key) ? __seqc_key_values[key] : 0; }

int pthread_setspecific(unsigned key, void *value) {
  if (!__seqc_is_key(key))
    return EINVAL;
  __seqc_key_values[key] = value;
  __seqc_keys_set = (__seqc_keys_set & ~(1u << key)) | (unsigned)(value != 0) << key;
  return 0;
}

/* POSIX leaves the order open. glibc goes over the keys in order, and again while values are left, four times at most. */
static void __seqc_destroy_specific_data(void) {
  enum { MAX_PASSES = 4 };
  for (unsigned passes = 1, next = 0; __seqc_keys_set;) {
    unsigned left = __seqc_keys_set & ~0u << next;
    if (!left && passes++ == MAX_PASSES)
      return;
    left = left ? left : __seqc_keys_set;
    int key = __seqc_bit_position(left & -left);
    void (*destructor)(void *) = (void (*)(void *))__seqc_ghost(__seqc_keys + key, KEY_DESTRUCTOR);
    void *value = __seqc_key_values[key];
    __seqc_keys_set &= ~(left & -left);
    __seqc_key_values[key] = 0;
    next = key + 1;
    if (destructor)
      destructor(value);
  }
}
