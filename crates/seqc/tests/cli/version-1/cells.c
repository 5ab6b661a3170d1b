extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);
extern int pthread_create(unsigned long *, void *, void *(*)(void *), void *);
int cells[4], done;
void *fill(void *_) {
  int at = __VERIFIER_nondet_int() & 3;
  cells[at] = at + 5;
  done = 1;
  return 0;
}
int main(void) {
  unsigned long t;
  pthread_create(&t, 0, fill, 0);
  if (cells[2] == 7 && !done) reach_error();
}
