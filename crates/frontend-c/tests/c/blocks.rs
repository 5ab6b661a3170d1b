//! The lives of a block's locals, `cleanup`, and the jumps that GNU C and CBMC add.

use seqc_ir::Claim::{Assertion, ValidAccess};

use crate::harness::Verdict::{Cut, Fails, Invalid, Safe, SafeInModel};
use crate::harness::{check, compile};

#[test]
fn a_local_ends_however_its_block_is_left() {
    for code in [
        "{ int x = 1; p = &x; }",
        "for (;;) { int x = 1; p = &x; break; }",
        "do { int x = 1; p = &x; if (p) continue; } while (0);",
        "{ int x = 1; { p = &x; goto out; } } out:;",
        "switch (n) { int x; case 1: p = &x; x = 1; }",
        "if (n) p = &(int){1};",
        "for (int i = 0; i < 1; i++) p = &i;",
        "p = ({ int x = 1; &x; });",
        "{ int a[n]; a[0] = 1; p = a; }",
    ] {
        let program =
            format!("int main(void) {{ int *p = 0, n = 1; {code}\nreturn *p; // here\n}}");
        check(&program, Fails(ValidAccess));
    }
}

#[test]
fn a_local_that_cannot_outlive_its_block_adds_no_variable() {
    let globals = |before: &str, within: &str| {
        let text = format!(
            "void add(int *to) {{ int *held[1] = {{to}}; ++*held[0]; }}
            int main(void) {{ {before} while (rand()) {{ {within} x = 0; p = &x; s.q = p; add(s.q); assert(x); }} }}"
        );
        compile(&text).0.program.globals.len()
    };
    let locals = "int x, *p; struct { int *q; } s;";
    assert_eq!(globals("", locals), globals(locals, ""));
}

cases! {
    a_callers_local_outlives_a_block: Fails(ValidAccess), r"
        void f(int **to) { { int x = 1; *to = &x; } }
        int main(void) {
          int *p[1];
          f(p);
          return *p[0]; // here
        }";
    each_trip_has_a_new_object: Fails(ValidAccess), r"
        int main(void) {
          int *last = 0;
          for (int i = 0; i < 2; i++) {
            int x = i;
            if (last) *last = 1; // here
            last = &x;
          }
        }";
    a_thread_outlives_the_block_of_its_argument: Fails(ValidAccess), r"
        void *f(void *x) {
          return (void *)(long)*(int *)x; // here
        }
        int main(void) {
          pthread_t t;
          { int x = 1; pthread_create(&t, 0, f, &x); }
          pthread_join(t, 0);
        }";
    the_exit_of_a_thread_ends_its_blocks: Fails(ValidAccess), r"
        int *p;
        void leave(void) { pthread_exit(0); }
        void *f(void *_) { { int x = 1; p = &x; leave(); } return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, f, 0);
          pthread_join(t, 0);
          return *p; // here
        }";
    a_mutex_in_a_loop_is_new_each_time: Safe, r"
        int main(void) {
          for (int i = 0; i < 2; i++) {
            pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
            pthread_mutex_lock(&m);
          }
        }";
    jumps_into_and_within_a_block_keep_its_locals: Safe, r"
        int *p;
        int main(void) {
          int trips = 0;
          goto inside;
          for (; trips < 3; trips++) {
            int x;
          inside:
            p = &x;
            *p = trips;
            { int y = *p; p = &y; assert(*p == trips); }
          }
          {
            p = 0;
          again:
            if (p) { assert(*p == 7); return 0; }
            int z = 7;
            p = &z;
            goto again;
          }
        }";
    every_selection_and_loop_is_a_block: Safe, r"
        int main(void) {
          int x = 2;
          if (sizeof(enum { x = 7 })) assert(x == 7);
          if (x) (void)sizeof(enum { x = 8 }); else assert(0);
          switch (sizeof(enum { x = 9 })) default: assert(x == 9);
          while (!sizeof(enum { x = 10 })) {}
          do (void)sizeof(enum { x = 0 }); while (x != 2);
          assert(x == 2);
        }";
    cleanups_run_in_reverse_on_every_way_out: Safe, r"
        #define NOTED __attribute__((cleanup(note))) int
        long seen;
        void note(int *x) { seen = seen * 10 + *x; *x = 0; }
        int saw(long expected) { long found = seen; seen = 0; return found == expected; }
        int result(int early) { NOTED a = 1; if (early) return a; NOTED b = 2; { NOTED c = 3; return b; } }
        int main(void) {
          { NOTED a = 1, b = 2; }
          assert(saw(21) && result(1) == 1 && saw(1) && result(0) == 2 && saw(321));
          for (NOTED i = 1;; i++) { NOTED a = 7; if (i == 1) continue; if (i == 2) break; }
          assert(saw(772));
          { NOTED a = 1; { NOTED b = 2; goto within; } within: assert(saw(2)); goto out; }
        out:
          assert(saw(1));
          { int n = 0; back:; NOTED a = ++n; if (n < 3) goto back; }
          assert(saw(123) && ({ NOTED a = 4; a; }) == 4 && saw(4));
          switch (1) { case 1: { NOTED a = 5; break; } }
          assert(saw(5));
        }";
    a_cleanup_comes_after_the_end_of_inner_blocks: Fails(ValidAccess), r"
        void clear(int **p) {
          **p = 0; // here
        }
        int main(void) { __attribute__((cleanup(clear))) int *p; { int x; p = &x; return 0; } }";
    the_exit_of_a_thread_runs_no_cleanup: Safe, r"
        void fail(int *x) { assert(0); }
        void *f(void *_) { __attribute__((cleanup(fail))) int x; pthread_exit(0); }
        int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); pthread_join(t, 0); }";
    unwinding_past_a_cleanup_is_cut_under_exceptions: Cut, r#"
        #pragma GCC optimize ("exceptions")
        void nothing(int *x) {}
        void *f(void *_) {
          __attribute__((cleanup(nothing))) int x;
          pthread_exit(0); // here
        }
        int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); pthread_join(t, 0); }"#;
    computed_gotos: Safe, r"
        int run(const char *code) {
          static void *const table[] = {&&stop, &&add, &&twice};
          int value = 0;
          goto *table[*code++];
        add: value++; goto *table[*code++];
        twice: value *= 2; goto *table[*code++];
        stop: return value;
        }
        int main(void) {
          static const int offsets[] = {0, &&second - &&first};
          int done = run((char[]){1, 2, 1, 2, 0});
          assert((done) && done == 6);
          assert(({ __label__ here; here: &&here; }) != 0);
          goto *(&&first + offsets[1]);
        first: assert(0);
        second: done: return 0;
        }";
    a_computed_goto_needs_a_label: Fails(ValidAccess), r"
        int main(void) {
          void *targets[2] = {&&end};
          goto *targets[1]; // here
        end: return 0;
        }";
    the_address_of_a_missing_label_is_an_error: Invalid, r"
        int main(void) {
          void *p = &&nowhere; // here
        }";
    an_asynchronous_statement_runs_later: Fails(Assertion), r"
        atomic_int x;
        int main(void) {
        __CPROVER_ASYNC_1: x = 1;
          assert(x == 1); // here
        }";
    an_asynchronous_statement_has_copies_of_the_locals: SafeInModel, r"
        sem_t done;
        atomic_int sum;
        int main(void) {
          sem_init(&done, 0, 0);
          int a[2] = {10, 20};
          for (int i = 0; i < 2; i++)
          __CPROVER_ASYNC_1: { sum += a[i] + i; a[1] = 0; i = 5; sem_post(&done); }
          sem_wait(&done);
          sem_wait(&done);
          assert(sum == 31 && a[1] == 20);
        }";
    an_operand_of_variable_size_is_evaluated: Safe, r"
        int main(void) {
          int n = 2, i = 0, a[3][n], (*p)[n] = a;
          assert(sizeof a[i++] == 2 * sizeof(int) && i == 1);
          typeof(a[i++]) row;
          typeof(p + i++) next;
          assert(i == 3 && sizeof row == sizeof *next);
          (void)sizeof(p + i++), (void)__alignof__(a[i++]), (void)sizeof(a[0][i++]);
          assert(i == 3 && sizeof *(int (*)[++n])a == 3 * sizeof(int) && n == 3);
        }";
    a_designator_drops_the_value_that_it_reaches_into: Safe, r"
        struct P { int x, y; };
        int main(void) {
          struct P p = {1, 2};
          struct { struct P p, q; } v = {.p = p, .q = p, .p.y = 5}, w = {.p = p, .p.x = 5};
          struct P a[2] = {[0 ... 1] = p, [1].y = 3};
          struct { struct P p; } listed = {.p = {1, 2}, .p.y = 5};
          assert(v.p.x == 0 && v.p.y == 5 && v.q.x == 1 && w.p.x == 5 && w.p.y == 0);
          assert(a[0].x == 1 && a[1].x == 0 && listed.p.x == 1);
        }";
}
