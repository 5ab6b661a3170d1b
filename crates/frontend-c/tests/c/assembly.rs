//! Inline assembly, and the builtins for single instructions.

use seqc_ir::Claim::*;

use crate::atomics::twice;
use crate::harness::Verdict::*;
use crate::harness::compile;

cases! {
    locked_updates_are_not_lost: Safe, &twice(
        "int a, b; short c; unsigned bits[2];",
        r#"int one = 1;
           __asm__ volatile("lock; xaddl %0, %1" : "+r"(one), "+m"(a) : : "memory");
           __asm__ volatile("lock incl (%0)" : : "r"(&b) : "memory");
           __asm__ volatile("lock\n\tsub%z0 %[by], %0" : "=m"(c) : [by] "ir"((short)3), "m"(c));
           __asm__ volatile("lock btsl %1, %0" : "+m"(bits[0]) : "r"(arg ? 33 : 34) : "memory");"#,
        "a == 2 && b == 2 && c == -6 && !bits[0] && bits[1] == 6",
    );

    an_update_without_lock_is_two_steps: Fails(Assertion),
        &twice("int a;", r#"__asm__ volatile("incl %0" : "+m"(a));"#, "a == 2");

    a_compare_exchange_without_lock_is_two_steps: Fails(Assertion), &twice(
        "int a; _Atomic int winners;",
        r#"char won; __asm__ volatile("cmpxchgl %2, %1; sete %0" : "=a"(won), "+m"(a) : "r"(1), "0"(0)); winners += won;"#,
        "winners == 1",
    );

    an_exchange_and_moves_make_a_lock: Safe, &twice(
        "int lock, x;",
        r#"for (int seen = 1; ; seen = 1) {
             __asm__ volatile("xchg %0, %1" : "+m"(lock), "+q"(seen) : : "memory");
             if (!seen) break;
             while (seen) __asm__ volatile("rep; nop; movl %1, %0" : "=r"(seen) : "m"(lock));
             __builtin_ia32_pause();
           }
           x++;
           __asm__ volatile("movl $0, %0" : "=m"(lock) : : "memory");"#,
        "x == 2",
    );

    a_move_that_is_not_volatile_races: Fails(NoRace),
        &twice("int x;", r#"__asm__("movl $1, %0" : "=m"(x));"#, "x");

    a_misaligned_move_races: Fails(NoRace), &twice(
        "struct __attribute__((packed)) { char c; int x; } s;",
        r#"__asm__ volatile("movl $1, %0" : "=m"(s.x));"#,
        "s.x",
    );

    a_pair_is_exchanged_at_once: Safe, &twice(
        r#"int cells[3]; _Alignas(16) struct { int *at; long tag; } top = { cells };
           #ifdef __x86_64__
           #define PAIR "mov %%rdx, %%rcx; mov %%rax, %%rbx; lock cmpxchg16b %2"
           #define SWAP "lock cmpxchg16b %0"
           #else
           #define PAIR "mov %%edx, %%ecx; mov %%eax, %%ebx; lock cmpxchg8b %2"
           #define SWAP "lock cmpxchg8b %0"
           #endif"#,
        r#"int *at; long tag; bool done = 0;
           __asm__ volatile(PAIR : "=&a"(at), "=&d"(tag) : "m"(top) : "ebx", "ecx");
           while (!done)
             __asm__ volatile(SWAP : "+m"(top), "=@ccz"(done), "+a"(at), "+d"(tag) : "b"(at + 1), "c"(tag + 1));
           *at = 1;"#,
        "cells[0] && cells[1] && top.tag == 2",
    );

    instructions_give_the_processors_values_and_flags: Safe, r#"
        #define TEST(code, holds) __asm__("cmpl %2, %1; set" code " %0" : "=q"(flag) : "r"(a), "r"(b)); assert(flag == (holds))
        int main(void) {
          int values[] = { 0, 1, -1, INT_MIN, INT_MAX }, x = 5, y = 7, *p = &x, *q = &y;
          unsigned char flag, other;
          for (int i = 0; i < 25; i++) {
            int a = values[i / 5], b = values[i % 5], sum = a;
            TEST("l", a < b); TEST("g", a > b); TEST("nle", a > b); TEST("ge", a >= b); TEST("ne", a != b);
            TEST("a", (unsigned)a > b); TEST("nae", (unsigned)a < b); TEST("s", (unsigned)a - b >> 31);
            __asm__("addl %3, %0" : "+r"(sum), "=@cco"(flag), "=@ccc"(other) : "r"(b));
            assert(flag == (sum != (long long)a + b) && other == ((unsigned)sum < a));
          }
          __asm__("lock; cmpxchg %2, %1" : "=a"(q), "+m"(p) : "r"(&y), "0"(&x));
          assert(*p == 7 && *q == 5);
          __asm__("lock negl %0; lock notl %0; lock decl %0; setz %1" : "+m"(x), "=qm"(flag));
          assert(x == 3 && !flag);
          __asm__("lock btrl $1, %0\n\tsbbl %1, %1" : "+m"(x), "=r"(y));
          assert(x == 1 && y == -1);
          __asm__("movb $2, %b0" : "+q"(y));
          assert(y == -254);
          __asm__("xorl %%eax, %%eax; cmpl $1, %1; sete %%al; shll $4, %%eax" : "=&a"(y) : "m"(x));
          assert(y == 16);
          flag = 200;
          __asm__("movsbl %1, %0" : "=r"(y) : "m"(flag));
          __asm__("" : "=r"(x) : "0"(y));
          assert(x == -56);
        }"#;

    fences_and_hints_change_nothing: Safe, r#"
        int main(void) {
          int x = 1;
          __asm__ volatile("mfence\n\t" ::: "memory");
          __asm__ volatile("lfence; sfence; pause");
          __asm__ volatile("prefetchw (%0)" : : "r"(0));
        #ifdef __x86_64__
          __asm__ volatile("lock; addl $0,-4(%%rsp)" ::: "memory", "cc");
        #else
          __asm__ volatile("lock; orl $0,(%esp)");
        #endif
          __asm__ volatile("" : "+r"(x));
          __builtin_ia32_mfence();
          assert(x == 1);
        }"#;

    an_access_in_assembly_is_checked: Fails(ValidAccess), r#"
        int main(void) {
          int x = 0;
          __asm__ volatile("lock incl 4(%0)" : : "r"(&x)); // here
        }"#;

    a_port_may_answer_anything: Fails(Assertion), r#"
        int main(void) {
          unsigned char data = 0;
          __asm__ volatile("outb %b0, %w1" : : "a"(data), "Nd"(0x80));
          __asm__ volatile("inb %w1, %b0" : "=a"(data) : "Nd"(0x80));
          assert(data != 200); // here
        }"#;

    bits_that_the_compiler_did_not_set_are_cut: Cut, r#"
        int main(void) {
          int x;
          __asm__("cmpl $0, %1; sete %b0" : "=q"(x) : "r"(1)); // here
        }"#;

    a_jump_is_cut: Cut, r#"
        int main(void) {
          int x = 2;
          __asm__("1: decl %0; jnz 1b" : "+r"(x)); // here
        }"#;
}

#[test]
fn only_an_atomic_store_asks_for_a_weak_order() {
    let weak_orders = |code: &str| {
        let program = format!(
            r#"int x; int main(void) {{ __asm__ volatile("{code}" : "+m"(x) : : "eax"); }}"#
        );
        compile(&program).0.assumptions.weak_orders.len()
    };
    assert_eq!(["movl $1, %0", "movl %0, %%eax", "lock incl %0"].map(weak_orders), [1, 0, 0]);
}
