/* Stands in for ThreadSanitizer's library, so that gcc's instrumentation gives a switch point before each access. */

#include "runtime.h"

void __tsan_init(void) {}
void __tsan_read_range(void) { switch_point(); }
void __tsan_write_range(void) { switch_point(); }
void __tsan_atomic_thread_fence(void) {}
void __tsan_atomic_signal_fence(void) {}

#define UPDATE(bits, type, name, builtin)                          \
  type __tsan_atomic##bits##_##name(type *object, type operand) { \
    switch_point();                                                \
    return builtin(object, operand, __ATOMIC_SEQ_CST);             \
  }

#define COMPARE_EXCHANGE(bits, type, strength)                                                          \
  _Bool __tsan_atomic##bits##_compare_exchange_##strength(type *object, type *expected, type desired) { \
    switch_point();                                                                                     \
    return __atomic_compare_exchange_n(object, expected, desired, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }

#define ACCESSES(bytes, bits, type)                      \
  void __tsan_read##bytes(void) { switch_point(); }      \
  void __tsan_write##bytes(void) { switch_point(); }     \
  type __tsan_atomic##bits##_load(type *object) {        \
    switch_point();                                      \
    return __atomic_load_n(object, __ATOMIC_SEQ_CST);    \
  }                                                      \
  UPDATE(bits, type, store, __atomic_exchange_n)         \
  UPDATE(bits, type, exchange, __atomic_exchange_n)      \
  UPDATE(bits, type, fetch_add, __atomic_fetch_add)      \
  UPDATE(bits, type, fetch_sub, __atomic_fetch_sub)      \
  UPDATE(bits, type, fetch_and, __atomic_fetch_and)      \
  UPDATE(bits, type, fetch_or, __atomic_fetch_or)        \
  UPDATE(bits, type, fetch_xor, __atomic_fetch_xor)      \
  UPDATE(bits, type, fetch_nand, __atomic_fetch_nand)    \
  COMPARE_EXCHANGE(bits, type, strong)                   \
  COMPARE_EXCHANGE(bits, type, weak)

ACCESSES(1, 8, uint8_t)
ACCESSES(2, 16, uint16_t)
ACCESSES(4, 32, uint32_t)
ACCESSES(8, 64, uint64_t)
ACCESSES(16, 128, unsigned __int128)
