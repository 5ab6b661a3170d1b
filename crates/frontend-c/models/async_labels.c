/* What a statement with the label __CPROVER_ASYNC_n calls. A block carries its locals to the new thread. */

void *__seqc_async_carrier(unsigned long size) { return size ? __seqc_alloc(size, 1) : 0; }

void __seqc_async_start(void *(*start)(void *), void *carrier) {
  unsigned long thread;
  pthread_create(&thread, 0, start, carrier);
  if (__seqc_checks("leak"))
    pthread_detach((void *)thread);
}

void __seqc_async_begin(void *carrier) { __seqc_free(carrier); }
