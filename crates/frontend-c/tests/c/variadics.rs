//! Functions with `...`.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    arguments_come_in_order: Safe, r"
        #include <stdarg.h>
        long long sum(int count, ...) {
          va_list args;
          va_start(args, count);
          long long total = 0;
          while (count--) total = total * 10 + va_arg(args, int);
          total += va_arg(args, long long);
          va_end(args);
          return total;
        }
        int main(void) {
          long long (*indirect)(int, ...) = sum;
          char small = -1;
          assert(sum(0, 5ll) == 5 && sum(2, 1, 2, 1ll << 40) == 12 + (1ll << 40));
          assert(indirect(2, 3, small, 0ll) == 29);
        }";

    a_list_is_passed_on_copied_and_kept: Safe, r"
        #include <stdarg.h>
        struct event { int level; va_list args; };
        int first(va_list args) { return *va_arg(args, int *); }
        int next(va_list *args) { return *va_arg(*args, int *); }
        int both(int level, ...) {
          struct event event = {level};
          va_list copy;
          va_start(event.args, level);
          int total = next(&event.args);
          va_copy(copy, event.args);
          total += 10 * first(copy) + 100 * next(&event.args);
          va_start(event.args, level);
          return total + 1000 * first(event.args);
        }
        int main(void) {
          int one = 1, two = 2;
          assert(both(0, &one, &two) == 1221);
        }";

    structs_and_doubles_are_arguments: Safe, r"
        #include <stdarg.h>
        struct pair { char tag; int *at; };
        int take(int unused, ...) {
          va_list args;
          va_start(args, unused);
          union { double number; unsigned long long bits; } half = {va_arg(args, double)};
          struct pair pair = va_arg(args, struct pair);
          assert(half.bits == 0x3fe0000000000000);
          return pair.tag + *pair.at + va_arg(args, int);
        }
        int main(void) {
          int two = 2;
          assert(take(0, 0.5f, (struct pair){1, &two}, 4) == 7);
        }";

    a_missing_argument_is_an_error: Fails(ValidCall), r"
        #include <stdarg.h>
        int second(int unused, ...) {
          va_list args;
          va_start(args, unused);
          va_arg(args, int);
          return va_arg(args, int); // here
        }
        int main(void) { second(0, 1); }";

    an_argument_of_another_size_is_cut: Cut, r"
        #include <stdarg.h>
        long long first(int unused, ...) {
          va_list args;
          va_start(args, unused);
          return va_arg(args, long long); // here
        }
        int main(void) { first(0, 1); }";

    threads_have_their_own_arguments: Safe, r"
        #include <stdarg.h>
        long last(int count, ...) {
          va_list args;
          va_start(args, count);
          return count == 1 ? va_arg(args, long) : last(1, (va_arg(args, long), va_arg(args, long)));
        }
        void *worker(void *arg) { assert(last(2, 0l, (long)arg) == (long)arg); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, worker, (void *)1);
          worker((void *)2);
          pthread_join(thread, 0);
        }";
}
