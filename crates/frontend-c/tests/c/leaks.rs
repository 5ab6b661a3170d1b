//! The property `leak`. The marked line is where the lost block was allocated.

use seqc_ir::{Claim, Property};

use crate::harness::Verdict::{self, *};

const LEAKS: Verdict = Fails(Claim::Keeps(Property::Leak));

cases! {
    with Property::Leak;

    a_dropped_result_leaks: LEAKS, "int main(void) {
        malloc(1); // here
    }";
    a_local_of_main_is_dead_once_it_returns: LEAKS, "int main(void) {
        char *p = calloc(1, 4); // here
        return *p;
    }";
    so_is_an_array_of_main: LEAKS, "int main(void) {
        char *all[2] = {0, strdup(\"a\")}; // here
        return all[0] != 0;
    }";
    freed_blocks_do_not_leak: SafeInModel, "int main(void) {
        char *p = malloc(2), *q = strdup(\"a\");
        p = realloc(p, 4);
        free(p), free(q);
    }";
    the_new_block_of_realloc_leaks: LEAKS, "int main(void) {
        char *p = malloc(2);
        p = realloc(p, 4); // here
    }";
    alloca_does_not_leak: SafeInModel, "int main(void) { *(char *)alloca(1) = 1; }";
    a_global_that_is_never_read_keeps_a_block: SafeInModel, "void *g; int main(void) { g = malloc(1); }";
    an_overwritten_global_does_not: LEAKS, "void *g; int main(void) {
        g = malloc(1); // here
        g = malloc(1);
    }";
    one_of_many_from_one_place_leaks: LEAKS, "void *g[3]; int main(void) {
        for (int i = 0; i < 4; i++)
            g[i % 3] = malloc(1); // here
    }";
    interior_and_tagged_pointers_keep_blocks: SafeInModel, "char *inner, *end; uintptr_t low; uint64_t high;
    int main(void) {
        inner = (char *)malloc(8) + 5;
        end = (char *)malloc(8) + 8;
        low = (uintptr_t)malloc(1) | 3;
        high = (uint64_t)(uintptr_t)malloc(1) | 0xabull << 56;
    }";
    a_pointer_that_is_copied_in_bytes_keeps_a_block: SafeInModel, "char bytes[20]; int main(void) {
        void *p = malloc(1);
        for (int i = 0; i < sizeof p; i++) bytes[i + 3] = ((char *)&p)[i];
    }";
    an_encoded_pointer_is_no_verdict: Cut, "uintptr_t hidden; int main(void) {
        hidden = ~(uintptr_t)malloc(1); // here
    }";
    a_large_array_is_searched_to_its_end: SafeInModel, "void **table; int main(void) {
        for (int size = 50; size <= 100; size += 50) {
            free(table);
            table = malloc(size * sizeof *table);
        }
        for (int i = 90; i < 100; i++) table[i] = malloc(1);
    }";
    a_list_is_reachable_in_either_direction: SafeInModel, "struct node { struct node *next; } *stack, *queue;
    int main(void) {
        struct node **end = &queue;
        for (int i = 0; i < 4; i++) {
            struct node *top = malloc(sizeof *top);
            top->next = stack, stack = top;
            *end = malloc(sizeof *top), end = &(*end)->next;
        }
    }";
    a_freed_block_keeps_nothing: LEAKS, "void **g; int main(void) {
        g = malloc(sizeof *g);
        *g = malloc(1); // here
        free(g);
    }";
    a_lost_cycle_leaks: LEAKS, "struct node { struct node *next; } *g; int main(void) {
        for (int i = 0; i < 2; i++) {
            struct node *n = malloc(sizeof *n); // here
            if (g) n->next = g, g->next = n;
            g = n;
        }
        g = 0;
    }";
    the_frames_below_exit_are_live: NeverReturns, "
    void stop(int depth) {
        void *kept = malloc(1), *inner[1] = {malloc(1)};
        if (depth) stop(depth - 1);
        exit(0);
    }
    int main(void) { void *p = malloc(1); stop(1); }";
    a_finished_call_is_not: LEAKS, "void f(void) {
        void *p = malloc(1), **q = &p; // here
    }
    int main(void) { f(); exit(0); }";
    nor_is_a_block_that_was_left: LEAKS, "int main(void) {
        for (;;) {
            void *p = malloc(1); // here
            if (p) break;
        }
        exit(0);
    }";
    the_value_of_a_block_outlives_it: NeverReturns, "int main(void) {
        char *kept = ({ char *p = malloc(1); p; });
        *kept = 1;
        exit(0);
    }";
    a_temporary_dies_with_its_last_use: LEAKS, "void *g; int main(void) {
        g = malloc(1); // here
        *(char *)g = 1, g = 0;
        exit(0);
    }";
    an_abnormal_end_is_not_checked: NeverReturns, "_Bool __VERIFIER_nondet_bool(void);
    int main(void) { malloc(1); if (__VERIFIER_nondet_bool()) abort(); _exit(0); }";
    a_function_without_a_body_may_keep_a_block: Cut, "void keep(const void *); int main(void) {
        keep(malloc(1)); // here
    }";

    two_threads_can_both_allocate: LEAKS, "void *_Atomic table;
    void *use(void *arg) {
        if (!table) table = malloc(8); // here
        return 0;
    }
    int main(void) { pthread_t t; pthread_create(&t, 0, use, 0); use(0); pthread_join(t, 0); free(table); }";
    a_running_thread_keeps_its_argument_locals_and_temporaries: SafeInModel, "void *_Atomic g;
    void *make(void) { return malloc(1); }
    void *work(void *arg) {
        void *own[1] = {malloc(1)};
        g = make();
        free(atomic_exchange(&g, 0));
        free(own[0]), free(arg);
        return 0;
    }
    int main(void) { pthread_t t; pthread_create(&t, 0, work, malloc(1)); pthread_detach(t); }";
    a_thread_that_has_ended_does_not: LEAKS, "void *work(void *arg) { return 0; }
    int main(void) {
        pthread_t t;
        pthread_create(&t, 0, work, malloc(1)); // here
        pthread_join(t, 0);
    }";
    the_thread_locals_of_main_keep_blocks: SafeInModel, "_Thread_local void *own; int main(void) {
        pthread_key_t key;
        pthread_key_create(&key, 0);
        pthread_setspecific(key, malloc(1));
        own = malloc(1);
    }";
    those_of_a_thread_that_has_ended_do_not: LEAKS, "_Thread_local void *own;
    void *work(void *arg) {
        own = malloc(1); // here
        return 0;
    }
    int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); }";
    a_result_that_no_join_fetches_leaks: LEAKS, "void *work(void *arg) {
        return malloc(1); // here
    }
    int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); }";
    a_handler_may_free_at_exit: SafeInModel, "void **g;
    void clean(void) { free(*g), free(g); }
    int main(void) { g = malloc(sizeof *g), *g = malloc(1); atexit(clean); }";
    main_is_gone_though_a_thread_runs: LEAKS, "void *work(void *arg) { for (;;) pause(); }
    int main(void) {
        pthread_t t;
        void *p = malloc(1), *all[1] = {p}; // here
        pthread_create(&t, 0, work, 0), pthread_detach(t);
    }";
    a_result_passes_to_the_joiner: SafeInModel, "void *g;
    void *work(void *arg) { pthread_exit(malloc(1)); }
    int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, &g); }";
}
