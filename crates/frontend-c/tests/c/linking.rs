//! Attributes, pragmas, asm labels and sections: what they make a name stand for.

use seqc_ir::Claim::ValidAccess;

use crate::harness::Verdict::{Cut, Fails, Safe};
use crate::harness::check_files;

#[test]
fn a_strong_definition_replaces_a_weak_one_however_that_is_marked() {
    let weak = r#"
        int before(void) __attribute__((weak));
        int before(void) { return 0; }
        int by_pragma(void) { return 0; }
        #pragma weak by_pragma
        static int fallback(void) { return 2; }
        int replaced(void) __attribute__((weak, alias("fallback")));
        int kept(void) __attribute__((weak, alias("fallback")));
        extern int renamed __asm__("other");
        int main(void) { assert(before() && by_pragma() && replaced() == 1 && kept() == 2 && renamed == 3); }"#;
    let strong = "int before(void) { return 1; } int by_pragma(void) { return 1; }
        int kept(void); int replaced(void) { return kept() - 1; } int other = 3;";
    check_files(&[weak, strong], false, Safe);
}

cases! {
    several_names_stand_for_one_symbol: Safe, r#"
        int a;
        static int hidden;
        extern volatile int by_label __asm__("a"), by_alias __attribute__((alias("a")));
        extern volatile int by_chain __attribute__((alias("by_alias"))), by_pragma, by_extname;
        extern volatile int own __asm__("hidden");
        static volatile int by_weakref __attribute__((weakref("a")));
        #pragma weak by_pragma = a
        #pragma redefine_extname by_extname a
        int one(void) __asm__("uno");
        int one(void) { return 1; }
        int uno(void), eins(void) __attribute__((alias("uno")));
        int main(void) {
          extern volatile int in_block __asm__("a");
          by_label++, by_alias++, by_chain++, by_pragma++, by_extname++, by_weakref++, in_block++;
          hidden = 1, own++;
          assert(a == 7 && hidden == 2 && uno() + eins() + one() == 3);
        }"#;
    another_name_reaches_the_model: Safe, r#"
        int wait_for(pthread_t, void **) __asm__("pthread_join");
        static pthread_t me(void) __attribute__((weakref("pthread_self")));
        void *f(void *_) { return (void *)me(); }
        int main(void) {
          pthread_t t;
          void *result;
          pthread_create(&t, 0, f, 0);
          wait_for(t, &result);
          assert(result == (void *)t);
        }"#;
    a_weak_symbol_is_null_unless_something_defines_it: Safe, r#"
        extern void hook(void) __attribute__((weak)), by_pragma(void);
        extern int level __attribute__((weak));
        static void by_weakref(void) __attribute__((weakref("missing")));
        #pragma weak by_pragma
        #pragma weak pthread_create
        #pragma weak getpgid
        void (*stored)(void) = hook;
        int main(void) {
          extern void in_block(void) __attribute__((weak));
          assert(!hook && !by_pragma && !&level && !by_weakref && !stored && !in_block);
          assert(pthread_create && getpgid);
        }"#;
    a_call_of_a_missing_weak_function_fails: Fails(ValidAccess), r"
        void hook(void) __attribute__((weak));
        int main(void) {
          hook(); // here
        }";
    the_library_keeps_its_own_functions: Safe, r#"
        size_t strnlen(const char *text, size_t limit) { return 0; }
        int main(void) { assert(strdup("ab")[1] == 'b' && strnlen("ab", 2) == 0); }"#;
    the_library_calls_the_users_malloc: Safe, r#"
        static char pool[8];
        void *malloc(size_t size) { return pool; }
        int main(void) { assert(strdup("ab") == pool); }"#;
    a_constant_is_read_only: Fails(ValidAccess), r"
        int main(void) {
          static const struct { int a[2]; } table = {{1, 2}};
          ((int *)table.a)[1] = 3; // here
        }";
    an_entry_of_init_array_runs: Safe, r#"
        int x __attribute__((section("mine")));
        static void start(void) { x = 1; }
        static void (*entry)(void) __attribute__((used, section(".init_array"))) = start;
        __asm__(".ident \"harmless\"");
        int main(void) { assert(x); }"#;
    another_section_that_runs_is_cut: Cut, r#"
        void stop(void) {}
        void never_called(void) {
          static void (*entry)(void) __attribute__((used, section(".fini_array"))) = stop; // here
        }
        int main(void) {}"#;
    the_bounds_of_a_section_are_cut: Cut, r#"
        int x __attribute__((section("mine")));
        extern int __start_mine[];
        int main(void) {
          return __start_mine[0]; // here
        }"#;
    what_assembly_defines_is_cut: Cut, r#"
        int a;
        extern int b;
        __asm__(".set b, a");
        int main(void) {
          b = 1; // here
        }"#;
    assembly_that_runs_by_itself_is_cut: Cut, r#"
        __asm__(".section .init_array\n.quad f\n.previous"); // here
        int main(void) {}"#;
    an_unknown_attribute_is_cut_where_it_is_used: Cut, r#"
        __attribute__((naked)) void unused(void) {}
        __attribute__((ifunc("choose"))) void chosen(void); // here
        int main(void) { chosen(); }"#;
    an_unknown_attribute_of_a_constructor_is_cut: Cut, r"
        [[gnu::constructor, gnu::naked]] void start(void) {} // here
        int main(void) {}";
    floating_point_is_cut_under_fast_math: Cut, r#"
        #pragma GCC optimize ("fast-math")
        int main(void) {
          double x = 1; // here
        }"#;
}
