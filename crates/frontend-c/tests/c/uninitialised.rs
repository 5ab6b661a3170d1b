//! The property `uninitialized`. The marked line is the first use.

use seqc_ir::{Claim, Property};

use crate::harness::Verdict::{self, *};

const USED: Verdict = Fails(Claim::Keeps(Property::Uninitialized));

cases! {
    with Property::Uninitialized;

    a_branch_is_a_use: USED, "int main(void) {
        int x;
        if (x) {} // here
    }";
    so_is_arithmetic: USED, "int sink; int main(void) {
        int x;
        sink = x + 1; // here
    }";
    so_is_following_a_pointer: USED, "int main(void) {
        int *p;
        *p = 1; // here
    }";
    so_is_an_index: USED, "int a[2]; int main(void) {
        unsigned i;
        a[i & 1] = 1; // here
    }";
    so_is_printing: USED, "int main(void) {
        int x;
        printf(\"%d\", x); // here
    }";
    so_is_the_exit_status: USED, "int main(void) {
        int x;
        return x; // here
    }";
    a_copy_carries_the_state_through_calls_and_memory: USED, "long g;
    short same(short x) { return x; }
    int main(void) {
        int x, y = x;
        short (*f)(short) = same;
        g = f(same(y));
        assert(g != 7); // here
    }";
    what_is_not_evaluated_is_not_used: SafeInModel, "_Bool __VERIFIER_nondet_bool(void);
    int main(void) {
        int x, has = __VERIFIER_nondet_bool();
        if (has) x = 2;
        assert(!has || x > 1);
        assert((has ? x + 1 : 3) == 3 && sizeof(x + 1));
    }";
    a_register_starts_anew_on_each_trip: USED, "int main(void) {
        for (int i = 0; i < 2; i++) {
            int x;
            if (i == 0) x = 1;
            assert(x == 1); // here
        }
    }";
    a_jump_may_pass_an_initialiser: USED, "int main(void) {
        for (int i = 0; i < 2; i++) {
            if (i) goto past;
            int x = 1;
            past: assert(x == 1); // here
        }
    }";
    an_array_starts_anew_on_each_trip: USED, "int main(void) {
        for (int i = 0; i < 2; i++) {
            int a[2];
            if (i == 0) a[1] = 1;
            assert(a[1] == 1); // here
        }
    }";
    members_are_written_one_by_one: USED, "struct pair { int a, b; }; int main(void) {
        struct pair *p = malloc(sizeof *p);
        p->a = 1;
        assert(p->a == 1);
        p->b++; // here
    }";
    so_are_elements: USED, "int main(void) {
        int a[4];
        for (int i = 0; i < 3; i++) a[i] = i;
        for (int i = 0; i < 3; i++) assert(a[i] == i);
        assert(a[rand() & 3] < 9); // here
    }";
    so_are_bytes: USED, "int main(void) {
        union { unsigned whole; char first; } u;
        u.first = 1;
        assert((u.whole & 0xff) == 1);
        assert(u.whole > 0); // here
    }";
    so_are_bit_fields: USED, "int main(void) {
        struct { int a : 3, b : 4; unsigned c : 2; _Bool d : 1; } s;
        s.b = -2, s.d = 1;
        assert(s.b == -2 && s.d);
        assert(s.c < 4); // here
    }";
    copying_a_struct_is_no_use: SafeInModel, "struct s { char c; _Bool flag; long x; double d; void *p; };
    struct s same(struct s s) { return s; }
    int main(void) {
        struct s a, b, c;
        a.x = 3;
        b = same(a);
        for (int i = 0; i < sizeof c; i++) ((char *)&c)[i] = ((char *)&b)[i];
        memcpy(&a, &c, sizeof a);
        _Bool flag = a.flag;
        assert(a.x == 3);
    }";
    but_it_takes_a_value_away: USED, "struct s { int x; }; int main(void) {
        struct s a = {1}, b;
        memcpy(&a, &b, sizeof a);
        assert(a.x == 1); // here
    }";
    zeros_are_written: SafeInModel, "int g; _Thread_local int own; int main(void) {
        int a[4] = {1}, big[500], *p = calloc(2, sizeof *p);
        memset(big, 0, sizeof big);
        assert(g + own + a[3] + big[77] + p[1] == 0);
    }";
    realloc_keeps_only_the_old_part: USED, "int main(void) {
        char *p = calloc(1, 2);
        p = realloc(p, 4);
        assert(p[1] == 0);
        assert(p[2] == 0); // here
    }";
    alloca_writes_nothing: USED, "int main(void) {
        return strlen(alloca(4)); // here
    }";
    each_block_starts_anew: USED, "int main(void) {
        for (int i = 0; i < 2; i++) {
            int *p = malloc(sizeof *p);
            if (i == 0) *p = 1;
            assert(*p == 1); // here
            free(p);
        }
    }";
    a_missing_return_matters_only_if_it_is_used: USED, "int f(int x) { if (x) return 1; }
    void *work(void *arg) {}
    int main(void) {
        pthread_t t;
        void *result;
        pthread_create(&t, 0, work, 0), pthread_join(t, &result);
        f(0);
        assert(f(1));
        assert(f(0)); // here
    }";
    what_the_library_writes_is_written: SafeInModel, "int main(void) {
        char text[4];
        char *end;
        pthread_mutex_t m;
        strcpy(text, \"ab\");
        strtol(text, &end, 10);
        pthread_mutex_init(&m, 0), pthread_mutex_lock(&m), pthread_mutex_unlock(&m);
        assert(strlen(text) == 2 && end == text);
    }";
    so_is_what_a_function_without_a_body_may_write: Cut, "void fill(char *); int main(void) {
        char c;
        fill(&c); // here
        return c > 0;
    }";
    an_object_is_published_before_it_is_filled_in: USED, "_Atomic int *_Atomic shared;
    void *publish(void *arg) { _Atomic int *p = malloc(sizeof *p); shared = p; *p = 1; return 0; }
    int main(void) {
        pthread_t t;
        pthread_create(&t, 0, publish, 0);
        if (shared)
            return *shared > 0; // here
    }";
    or_after: SafeInModel, "int *_Atomic shared;
    void *publish(void *arg) { int *p = malloc(sizeof *p); *p = 1; shared = p; return 0; }
    int main(void) {
        pthread_t t;
        pthread_create(&t, 0, publish, 0);
        return shared && *shared != 1;
    }";
}
