//! Atomic operations and sections.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    atomic_updates_are_not_lost: Safe, &twice(
        "atomic_int a; _Atomic long b; int c, d;",
        "atomic_fetch_add(&a, 1); b += 1; __atomic_add_fetch(&c, 1, __ATOMIC_SEQ_CST); __sync_fetch_and_add(&d, 1);",
        "a == 2 && b == 2 && c == 2 && d == 2",
    );

    an_atomic_load_and_store_are_two_steps: Fails(Assertion), &twice("atomic_int a;", "a = a + 1;", "a == 2");

    a_compare_exchange_loop_loses_nothing: Safe, &twice(
        "atomic_int a;",
        "int seen = atomic_load(&a); while (!atomic_compare_exchange_weak(&a, &seen, seen + 1));",
        "a == 2",
    );

    a_flag_makes_a_lock: Safe, &twice(
        "atomic_flag flag = ATOMIC_FLAG_INIT; int x;",
        "while (atomic_flag_test_and_set(&flag)); x++; atomic_flag_clear(&flag);",
        "x == 2",
    );

    the_older_builtins_make_a_lock: Safe, &twice(
        "int lock, x;",
        "while (__sync_lock_test_and_set(&lock, 1)); x++; __sync_lock_release(&lock);",
        "x == 2",
    );

    a_plain_access_races_with_an_atomic_one: Fails(NoRace),
        &twice("int x;", "if (arg) __atomic_store_n(&x, 1, __ATOMIC_SEQ_CST); else x = 2;", "x");

    atomic_init_is_a_plain_store: Fails(NoRace),
        &twice("atomic_int x;", "if (arg) atomic_store(&x, 1); else atomic_init(&x, 2);", "x");

    a_struct_of_several_words_is_exchanged_at_once: Safe, &twice(
        "int cells[3]; struct top { int *at; long tag; }; _Atomic struct top top = (struct top){ cells, 0 };",
        "struct top old = atomic_load(&top);
         while (!atomic_compare_exchange_strong(&top, &old, ((struct top){ old.at + 1, old.tag + 1 })));
         *old.at = 1;",
        "cells[0] && cells[1] && atomic_exchange(&top, (struct top){ 0 }).tag == 2",
    );

    a_section_is_one_step: SafeInModel, &twice(
        "int x, y; void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);",
        "__VERIFIER_atomic_begin(); x++; __VERIFIER_atomic_end(); \
         __CPROVER_atomic_begin(); y++; __CPROVER_atomic_end();",
        "x == 2 && y == 2",
    );

    a_section_may_span_functions_and_wait: SafeInModel, &twice(
        "int held, x; void enter(void) { __VERIFIER_atomic_begin(); __VERIFIER_assume(!held); }
         void __VERIFIER_atomic_leave(void) { held = 0; }",
        "enter(); held = 1; __VERIFIER_atomic_end(); x++; __VERIFIER_atomic_leave();",
        "x == 2",
    );

    a_function_may_be_atomic_by_its_name: SafeInModel,
        &twice("int x; void __VERIFIER_atomic_add(void) { x++; }", "__VERIFIER_atomic_add();", "x == 2");

    the_operations_give_the_right_values: Safe, r"
        int main(void) {
          enum { ORDER = __ATOMIC_SEQ_CST };
          unsigned char c = 250;
          int x = 12, expected = 0, other = 9, cells[2], *p = cells;
          assert(__atomic_fetch_add(&c, 10, ORDER) == 250 && c == 4);
          assert(__atomic_and_fetch(&x, 6, ORDER) == 4 && __atomic_fetch_nand(&x, 4, ORDER) == 4 && x == ~4);
          assert(__atomic_exchange_n(&x, 1, ORDER) == ~4);
          assert(!__atomic_compare_exchange_n(&x, &expected, 5, 0, ORDER, ORDER) && expected == 1);
          assert(__atomic_compare_exchange(&x, &expected, &other, 0, ORDER, ORDER) && x == 9);
          __atomic_load(&x, &expected, ORDER);
          assert(expected == 9 && __sync_val_compare_and_swap(&x, 9, 3) == 9);
          assert(!__sync_bool_compare_and_swap(&x, 9, 4) && __sync_xor_and_fetch(&x, 1) == 2);
          assert(__sync_sub_and_fetch(&x, 3) == -1 && __sync_fetch_and_or(&x, 0) == -1);
          assert(__atomic_exchange_n(&p, cells + 1, ORDER) == cells && p == cells + 1);
          __sync_synchronize();
          atomic_thread_fence(memory_order_acquire);
          int *_Atomic q = cells;
          q++;
          assert(q == cells + 1);
        }";
}

/// Two threads run `body`, one with a null `arg`. After both, `condition` is asserted.
pub fn twice(declarations: &str, body: &str, condition: &str) -> String {
    format!(
        r"
        {declarations}
        void *work(void *arg) {{ {body} return 0; }}
        int main(void) {{
          pthread_t t;
          pthread_create(&t, 0, work, &t);
          work(0);
          pthread_join(t, 0);
          assert({condition}); // here
        }}"
    )
}

cases! {
    a_size_in_the_name_gives_the_type: Safe, r"
        int x = -1; short half[2]; void *p;
        int main(void) {
          unsigned expected = 1;
          assert(__atomic_load_4((void *)&x, 5) == 0xffffffffll);
          __atomic_store_4(half, 0x20001, 5);
          assert(half[1] == 2 && __atomic_exchange_2(half, 7, 5) == 1);
          assert(!__atomic_compare_exchange_4(&x, (void *)&expected, 3, 0, 5, 5) && expected == -1u);
          assert(__atomic_compare_exchange_4(&x, &expected, 255, 0, 5, 5));
          assert(__atomic_add_fetch_1(&x, 1, 5) == 0 && __sync_fetch_and_add_4((void *)&x, 1) == 0);
        #if __SIZEOF_POINTER__ == 8
          __atomic_store_8(&p, (long)&x, 5);
          assert(*(int *)__atomic_load_8(&p, 5) == 1);
        #endif
        }";

    an_unknown_atomic_operation_is_cut: Cut, r"
        int x;
        int main(void) {
          __atomic_fetch_max(&x, 1, 5); // here
        }";
}
