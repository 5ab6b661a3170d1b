//! What a program can tell of where its objects lie.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    a_pointer_survives_tags_at_both_ends: Safe, r"
        int main(void) {
          long cells[2] = {1, 2};
          for (uint64_t count = 1; count < 0x10000; count *= 255) {
            uint64_t tagged = (uintptr_t)&cells[1] | count << 48 | 1;
            assert(tagged >> 48 == count && ((int)tagged & 3) == 1);
            ++*(long *)(uintptr_t)(tagged & ((1ull << 48) - 1) & ~3ull);
          }
          assert(cells[1] == 5);
        }";

    any_alignment_is_honoured: Safe, r"
        _Alignas(128) char a[4], b[4];
        struct __attribute__((aligned(512))) line { int x; } line;
        void *get(size_t alignment) { return aligned_alloc(alignment, alignment); }
        int main(void) {
          _Alignas(256) char local[3];
          void *page;
          assert(!posix_memalign(&page, 4096, 10) && (uintptr_t)page % 4096 == 0);
          assert(!((uintptr_t)(a + 1) - 1 & 127) && !((uintptr_t)b & 127) && (uintptr_t)local % 256 == 0);
          assert((uintptr_t)&line % 512 == 0 && (uintptr_t)get(1024) % 1024 == 0);
        }";

    the_first_object_may_be_lower: Fails(Assertion), r"
        int a, b;
        int main(void) {
          assert(&a > &b); // here
        }";

    the_second_object_may_be_lower: Fails(Assertion), r"
        int a, b;
        int main(void) {
          assert((uintptr_t)&a < (uintptr_t)&b); // here
        }";

    the_order_of_addresses_is_consistent: Safe, r"
        int main(void) {
          char *p[3];
          for (int i = 0; i < 3; i++) p[i] = malloc(2);
          assert((p[0] < p[1]) == (p[1] + 1 > p[0]) && p[2] < p[2] + 1);
          assert(!(p[0] < p[1] && p[1] < p[2] && p[2] < p[0]));
        }";

    the_bits_above_the_alignment_are_not_varied: Cut, r"
        int main(void) {
          uintptr_t p = (uintptr_t)malloc(4);
          assert(p % 16 == 0);
          assert(p % 32 == 0); // here
        }";

    nor_is_the_distance_between_objects: Cut, r"
        long distance(char *a, char *b) {
          return a - b; // here
        }
        char one[4], other[4];
        int main(void) { distance(one, other); }";

    distances_and_moves_need_no_layout: Safe, r#"
        long distance(char *a, char *b) { return a < b ? b - a : a - b; }
        char one[4] = "abc", other[4];
        int main(void) {
          for (int n = 1; n < 3; n++) memmove(other, one, n);
          assert(distance(one, one + 3) == 3 && distance(other + 2, other) == 2 && other[1] == 'b');
        }"#;

    a_freed_address_may_come_back: Cut, r"
        int main(void) {
          void *old = malloc(4);
          free(old);
          assert(malloc(4) != old); // here
        }";

    too_large_a_block_is_a_cut: Cut, r"
        int main(void) {
          for (size_t size = 1; size; size <<= 1)
            free(malloc(size)); // here
        }";
}
