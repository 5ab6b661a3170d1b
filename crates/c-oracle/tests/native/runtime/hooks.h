/* What a program is compiled with, to run natively. */

/* A switch point before the statement on this line. */
void at(int line);
/* Adds a value to what this thread has seen, which `digest` sums up. */
void see(unsigned long value);
unsigned long digest(void);
/* Ends the run, with this thread's digest as its outcome. */
void conclude(void);

/* Each of these leaves the work to the function that it stands for. No other needs a hook, even if it blocks. */
int hooked_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int hooked_spin_lock(pthread_spinlock_t *);
void *hooked_memset(void *, int, size_t);
void *hooked_memcpy(void *, const void *, size_t);

#ifndef RUNTIME
#define pthread_create hooked_create
#define pthread_spin_lock hooked_spin_lock
#define memset hooked_memset
#define memcpy hooked_memcpy
#define bzero(start, size) (void)hooked_memset(start, 0, size)
#endif
