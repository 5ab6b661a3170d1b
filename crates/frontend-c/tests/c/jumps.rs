//! `setjmp` and `longjmp`.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    a_jump_leaves_calls_and_may_be_repeated: Safe, r"
        jmp_buf back;
        void fail(int code) { longjmp(back, code); }
        void work(int code) { int local = code; fail(*&local); assert(0); }
        int main(void) {
          volatile int trips = 0;
          int code = setjmp(back);
          assert(code == (trips == 2 ? 7 : trips));
          if (trips++ < 2) work(trips == 1 ? 0 : 7);
        }";

    a_jump_goes_to_its_own_activation_and_a_copy_works: Safe, r"
        jmp_buf outermost;
        int nest(int depth) {
          jmp_buf own;
          if (setjmp(own)) return depth;
          if (depth == 2) memcpy(outermost, own, sizeof own);
          if (!depth) longjmp(outermost, 1);
          nest(depth - 1);
          return -1;
        }
        int main(void) { assert(nest(2) == 2); }";

    a_jump_to_a_function_that_has_returned_fails: Fails(ValidAccess), r"
        jmp_buf back;
        void prepare(void) { setjmp(back); }
        int main(void) {
          prepare();
          longjmp(back, 1); // here
        }";

    a_jump_to_another_thread_fails: Fails(ValidCall), r"
        jmp_buf back;
        void *worker(void *arg) {
          longjmp(back, 1); // here
        }
        int main(void) {
          pthread_t thread;
          if (setjmp(back)) return 0;
          pthread_create(&thread, 0, worker, 0);
          pthread_join(thread, 0);
        }";

    a_jump_skips_an_unlock: Fails(NoDeadlock), r"
        jmp_buf back;
        pthread_mutex_t m;
        int main(void) {
          int failed = setjmp(back);
          pthread_mutex_lock(&m);
          if (!failed) longjmp(back, 1);
          pthread_mutex_unlock(&m);
        }";

    a_jump_out_of_a_handler_restores_the_mask: Safe, r"
        sigjmp_buf back;
        void handler(int number) { siglongjmp(back, number); }
        int main(void) {
          volatile int caught = 0;
          signal(SIGUSR1, handler);
          if (sigsetjmp(back, 1) == SIGUSR1) caught++;
          if (caught < 2) raise(SIGUSR1);
          assert(caught == 2);
        }";
}
