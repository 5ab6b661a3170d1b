//! Operations on many bytes at once, and the end of an object as one of them.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    a_fill_changes_exactly_its_bytes: Safe, r"
        struct pair { short a; int b; } pairs[3];
        int main(void) {
          for (int from = 0; from < 11; from += 5)
            for (int size = 0; size < 12; size += 3) {
              for (int i = 0; i < 3; i++) pairs[i].a = pairs[i].b = 0;
              memset((char *)pairs + from, 0x81, size);
              for (int i = 0; i < 3; i++) {
                unsigned b = 0;
                for (int k = 0; k < 4; k++)
                  if (from <= 8 * i + 4 + k && 8 * i + 4 + k < from + size) b |= 0x81u << 8 * k;
                assert(pairs[i].b == b && !pairs[i].a == (8 * i + 2 <= from || 8 * i >= from + size || !size));
              }
            }
        }";

    a_long_fill_changes_exactly_its_cells: Safe, r"
        int *make(int n) {
          int *cells = malloc(n * sizeof *cells);
          memset(cells, 0xff, n * sizeof *cells);
          return cells;
        }
        int big[5000];
        int main(void) {
          int *one = make(3000), *other = make(100000);
          bzero(one, 3000 * sizeof *one);
          for (int i = 0; i < 3000; i += 1499) assert(!one[i] && other[i] == -1);
          memset((char *)big + 2, 1, sizeof big - 7);
          int probes[] = {0, 1, 4997, 4998, 4999}, holds[] = {0x1010000, 0x1010101, 0x1010101, 0x10101, 0};
          for (int i = 0; i < 5; i++) assert(big[probes[i]] == holds[i]);
          for (int n = 1; n < 5; n *= 2) {
            explicit_bzero(other + 10 * n, n * sizeof *other);
            memset(big + 100 * n, 0, 8);
            assert(other[10 * n - 1] && !other[11 * n - 1] && other[11 * n]);
            assert(big[100 * n - 1] && !big[100 * n + 1] && big[100 * n + 2]);
          }
        }";

    a_fill_stays_within_the_object: Fails(ValidAccess), r"
        int main(void) {
          char *p = malloc(1000);
          memset(0, 0, 0);
          memset(p + 1, 0, 1000); // here
        }";

    others_see_a_long_fill_half_done: Fails(Assertion), r"
        int a[1000];
        void *look(void *i) {
          int first = a[0], later = a[(long)i];
          assert(first >= later); // here
          return 0;
        }
        int main(void) {
          pthread_t t;
          for (int i = 0; i < 1000; i += 333) a[i] = 1;
          for (long i = 333; i < 334; i++) pthread_create(&t, 0, look, (void *)i);
          bzero(a, sizeof a);
          pthread_join(t, 0);
        }";

    a_long_fill_under_a_lock_is_exact: Safe, r"
        pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
        int a[1000], at;
        void *use(void *arg) {
          pthread_mutex_lock(&m);
          assert(!a[at]);
          a[at++] = a[999] = 1;
          memset(a, 0, sizeof a);
          pthread_mutex_unlock(&m);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, use, 0);
          use(0);
          pthread_join(t, 0);
        }";

    two_fills_race_though_nothing_reads: Fails(NoRace), r"
        char buffer[4096];
        void *clear(void *size) { return memset(buffer, 0, (size_t)size); }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, clear, (void *)100);
          memset(buffer + 99, 0, 1);
          clear(0);
          pthread_join(t, 0);
        }";

    fills_of_different_parts_do_not_race: Safe, r"
        char buffer[4096];
        void *clear(void *size) { return memset(buffer, 0, (size_t)size); }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, clear, (void *)100);
          memset(buffer + 101, 0, 1000);
          buffer[100] = 1;
          clear(0);
          pthread_join(t, 0);
        }";

    the_zeroed_rest_of_an_initialiser_races: Fails(NoRace), r"
        void *look(void *p) { return (void *)(long)((int *)p)[50]; }
        int main(void) {
          pthread_t t;
          int again = 1;
        start:;
          int cells[100] = {1};
          if (again--) {
            pthread_create(&t, 0, look, cells);
            goto start;
          }
          pthread_join(t, 0);
        }";

    a_function_without_a_body_races: Fails(NoRace), r"
        void change(int *);
        int x;
        void *look(void *arg) { return (void *)(long)x; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, look, 0);
          change(&x);
          pthread_join(t, 0);
        }";

    arbitrary_memory_has_the_size_that_was_asked_for: Fails(Assertion), r"
        void __VERIFIER_nondet_memory(void *, size_t);
        char text[4096];
        int main(void) {
          __VERIFIER_nondet_memory(text, sizeof text - 1);
          for (int i = 4095; i > 4093; i--) {
            if (i == 4095) assert(!text[i]);
            else assert(text[i] != 42); // here
          }
        }";

    arrays_are_copied_by_elements: Safe, r"
        struct item { int key; short a; int b; };
        void insert(struct item *items, int count, int key) {
          memmove(items + 1, items, count * sizeof *items);
          items[0] = (struct item){key, 1, 2};
        }
        int main(void) {
          struct item items[4] = {0}, copy[4] = {0};
          for (int i = 0; i < 4; i++) insert(items, i, i);
          for (size_t size = 12; size < 17; size += 4) memcpy(copy, items, size);
          assert(copy[0].key == 3 && copy[0].b == 2 && copy[1].key == 2 && !copy[1].b);
          for (int n = 2; n < 4; n++) memmove(items, items + 1, n * sizeof *items);
          assert(items[0].key == 1 && items[1].key == 1 && items[2].key == 0);
        }";

    a_free_races_with_a_read: Fails(NoRace), r"
        void *look(void *p) { return (void *)(long)((int *)p)[2]; }
        int main(void) {
          pthread_t t;
          int *p = calloc(3, sizeof *p);
          pthread_create(&t, 0, look, p);
          free(p);
          pthread_join(t, 0);
        }";

    a_free_may_come_just_before_a_read_of_what_never_changes: Fails(ValidAccess), r"
        atomic_int is_freed;
        void *look(void *p) {
          return is_freed ? 0 : (void *)(long)*(int *)p; // here
        }
        int main(void) {
          pthread_t t;
          int *p = calloc(1, sizeof *p);
          pthread_create(&t, 0, look, p);
          is_freed = 1;
          free(p);
          pthread_join(t, 0);
        }";

    a_thread_local_ends_with_its_thread: Fails(ValidAccess), r"
        _Thread_local int own;
        void *expose(void *arg) { return &own; }
        int main(void) {
          pthread_t t;
          void *p;
          pthread_create(&t, 0, expose, 0);
          pthread_join(t, &p);
          return *(int *)p; // here
        }";

    adjacent_bit_fields_are_one_location: Fails(NoRace), r"
        struct { unsigned char a : 8, b : 8; } s;
        void *look(void *arg) { return (void *)(long)s.a; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, look, 0);
          s.b = 2;
          pthread_join(t, 0);
        }";

    a_field_of_no_width_parts_them: Safe, r"
        struct { unsigned char a : 8, b : 8, : 0, c : 8, d : 8; } s;
        void *set(void *arg) { s.b = 1; return 0; }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, set, 0);
          s.c = 2;
          pthread_join(t, 0);
        }";

    the_library_stays_within_an_array_member: Fails(ValidAccess), r#"
        struct { char a[4]; int b; } s;
        int main(void) {
          strcpy(s.a, "abc");
          strcpy(&s.a[1], "abc"); // here
        }"#;

    so_does_a_constant_subscript: Fails(ValidAccess), r"
        struct { int a[4], b; } s;
        int main(void) {
          s.a[4] = 1; // here
        }";

    the_address_of_a_member_reaches_the_others: Safe, r#"
        struct record { int tag; char a[4]; int rows[2][2]; char tail[1]; };
        int main(void) {
          struct record *r = calloc(1, sizeof *r + 8);
          memset(&r->a, 1, sizeof r->a + sizeof r->rows);
          memset(r->rows[0], 2, sizeof r->rows);
          strcpy(r->tail, "abcdef");
          assert(r->a[3] == 1 && r->rows[1][1] == 0x2020202);
          memset((struct record *)(r->a - offsetof(struct record, a)), 0, sizeof *r);
          assert(!r->tail[0]);
        }"#;

    all_blocks_on_the_stack_end_with_their_function: Fails(ValidAccess), r"
        char *first(void) {
          char *blocks[2];
          for (int i = 0; i < 2; i++) *(blocks[i] = alloca(1)) = i;
          assert(*blocks[0] == 0 && *blocks[1] == 1);
          return blocks[0];
        }
        int main(void) {
          char *p = first();
          return *p; // here
        }";

    memcpy_takes_the_same_block_or_its_neighbour: Safe, r"
        int main(void) { char text[8] = {1}; memcpy(text, text, 4), memcpy(text + 4, text, 4); }";

    but_none_that_overlaps: Fails(ValidCall), r"
        int main(void) {
          char text[8] = {1};
          memcpy(text, text + 1, 4); // here
        }";
}
