/* In place of the system's headers, which would make the source maps large. */
typedef struct { long state[5]; } pthread_mutex_t;
typedef struct { long state[6]; } pthread_cond_t;
typedef unsigned long pthread_t, size_t;
int pthread_create(pthread_t *, const void *, void *(*)(void *), void *), pthread_join(pthread_t, void **);
int pthread_mutex_init(pthread_mutex_t *, const void *), pthread_mutex_destroy(pthread_mutex_t *);
int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_unlock(pthread_mutex_t *);
int pthread_cond_init(pthread_cond_t *, const void *), pthread_cond_destroy(pthread_cond_t *);
int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *), pthread_cond_signal(pthread_cond_t *);
void *malloc(size_t), *memset(void *, int, size_t), free(void *), reach_error(void);
int printf(const char *, ...), __VERIFIER_nondet_int(void);
