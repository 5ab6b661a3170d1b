//! Pointers, the heap, and the lives of objects.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;
use crate::harness::check_files;

cases! {
    each_allocation_is_an_object_of_its_own: Safe, r"
        struct node { int value; struct node *next; };
        int main(void) {
          struct node *list = 0;
          for (int i = 1; i <= 4; i++) {
            struct node *node = malloc(sizeof *node);
            *node = (struct node){i, list};
            list = node;
          }
          int digits = 0;
          for (struct node *next; list; list = next) {
            digits = 10 * digits + list->value;
            next = list->next;
            free(list);
          }
          free(0);
          assert(digits == 4321);
        }";

    the_other_allocators_work: Safe, r"
        int main(void) {
          int x = 3, **cells = calloc(2, sizeof *cells);
          assert(!cells[1] && !calloc(SIZE_MAX / 2, 4));
          cells[0] = &x;
          cells = realloc(cells, 3 * sizeof *cells);
          cells[2] = realloc(0, sizeof x);
          *cells[2] = 4;
          assert(*cells[0] == 3 && !cells[1] && *cells[2] == 4);
          void *block;
          assert(posix_memalign(&block, 3, 8) == EINVAL && !posix_memalign(&block, 64, 8));
          assert((uintptr_t)block % 64 == 0 && (uintptr_t)aligned_alloc(32, 32) % 32 == 0);
          char *scratch = alloca(x);
          scratch[2] = 1;
          assert(scratch[2]);
        }";

    a_member_leads_back_to_its_container: Safe, r"
        struct link { struct link *next; };
        struct item { char tag; long value; struct link link; } items[2] = {{1, 10, {&items[1].link}}, {2, 20}};
        #define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))
        int main(void) {
          long sum = 0;
          for (struct link *at = &items[0].link; at; at = at->next) sum += container_of(at, struct item, link)->value;
          assert(sum == 30);
        }";

    pointers_survive_being_integers: Safe, r"
        int main(void) {
          int cells[3] = {1, 2, 3};
          uintptr_t tagged = (uintptr_t)&cells[1] | 1;
          int *p = (int *)(tagged & ~(uintptr_t)1);
          assert(*p == 2 && p[-1] == 1 && *(int *)((uintptr_t)p + sizeof *p) == 3);
          assert(p - cells == 1 && p > cells && (int)(intptr_t)(void *)-5 == -5);
        }";

    objects_have_little_endian_bytes: Safe, r"
        union { uint32_t word; uint16_t halves[2]; uint8_t bytes[4]; } u = {0x01020304};
        int main(void) {
          assert(u.bytes[0] == 4 && u.halves[1] == 0x0102);
          u.bytes[3] = 0xff;
          long long wide = -1;
          ((char *)&wide)[1] = 0;
          assert(u.word == 0xff020304 && wide == ~0xff00ll);
        }";

    each_activation_has_its_own_locals: Safe, r"
        int sum(int n, int *outer) {
          int own = n;
          if (n) sum(n - 1, &own);
          return *outer += own;
        }
        int main(void) { int total = 0; assert(sum(3, &total) == 6); }";

    a_flexible_member_fills_the_allocation: Safe, r"
        struct vector { int length; short cells[]; };
        int main(void) {
          struct vector *v = malloc(sizeof *v + 3 * sizeof(short));
          for (v->length = 0; v->length < 3; v->length++) v->cells[v->length] = v->length;
          assert(sizeof *v == 4 && v->cells[2] == 2);
        }";

    fresh_memory_is_arbitrary: Fails(Assertion), r"
        int main(void) {
          char *p = malloc(1);
          assert(*p != 42); // here
        }";

    an_uninitialised_local_is_arbitrary: Fails(Assertion), r"
        int main(void) {
          char c;
          assert(c != 42); // here
        }";

    an_index_stays_within_the_object: Fails(ValidAccess), r"
        int cells[3], after;
        int main(void) {
          for (int i = 0; i <= 3; i++)
            cells[i] = 1; // here
        }";

    an_index_stays_within_the_allocation: Fails(ValidAccess), r"
        int main(void) {
          int n = 2, *cells = malloc(n * sizeof *cells);
          cells[n - 1] = 1;
          cells[n] = 1; // here
        }";

    freed_memory_is_gone: Fails(ValidAccess), r"
        void *release(void *p) { free(p); return 0; }
        int main(void) {
          pthread_t t;
          int *p = malloc(sizeof *p);
          pthread_create(&t, 0, release, p);
          *p = 1; // here
        }";

    realloc_frees_the_old_block: Fails(ValidAccess), r"
        int main(void) {
          char *old = calloc(1, 1), *new = realloc(old, 2);
          return *old; // here
        }";

    a_local_ends_with_its_function: Fails(ValidAccess), r"
        int *escaped;
        void leak(void) { int local = 1; escaped = &local; }
        int main(void) {
          leak();
          return *escaped; // here
        }";

    memory_is_freed_once: Fails(ValidFree), r"
        int main(void) {
          void *p = malloc(1);
          free(p);
          free(p); // here
        }";

    only_allocations_are_freed: Fails(ValidFree), r"
        int main(void) {
          char *p = malloc(2);
          free(p + 1); // here
        }";

    a_literal_is_read_only: Fails(ValidAccess), r#"
        int main(void) {
          char *text = "a";
          *text = 'b'; // here
        }"#;

    a_null_function_cannot_be_called: Fails(ValidAccess), r"
        void (*hook)(void);
        int main(void) {
          hook(); // here
        }";
}

#[test]
fn allocation_fails_only_on_request() {
    let program = r"
        int main(void) {
          int *p = malloc(sizeof *p);
          assert(p || errno == ENOMEM);
          *p = 1; // here
        }";
    check_files(&[program], false, Safe);
    check_files(&[program], true, Fails(ValidAccess));
}
