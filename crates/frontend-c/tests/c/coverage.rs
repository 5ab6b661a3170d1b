//! What the front end tells about how much a verdict covers: assertions that are reached, and weak memory orders.

use seqc_ir::{Property, StmtKind};

use crate::harness::{compile, run};

const HELPERS: &str = "void reach_error(void) {} int __VERIFIER_nondet_int(void); int one = 1, x;
    void check(int c) { if (!c) { ERROR: reach_error(); abort(); } }
    void note(void) { x = 2; }
    void die(void) { note(); reach_error(); }";

fn main_of(body: &str) -> String {
    format!("{HELPERS} int main(void) {{ {body} }}")
}

/// Whether the text has an assertion, and whether an execution reaches one.
fn assertions(body: &str) -> (bool, bool) {
    let (source, _) = compile(&main_of(body));
    (source.has_assertions, run(&source, &[Property::Assert]).1.reached.assertion)
}

#[test]
fn every_spelling_of_an_assertion_that_holds_is_reached() {
    let spellings = [
        "assert(C);",
        "check(C);",
        "__VERIFIER_assert(C);",
        "if (!(C)) { ERROR: reach_error(); abort(); }",
        "if (!(C)) { note(); reach_error(); }",
        "if (C) note(); else assert(0);",
        "(C) ? (void)0 : reach_error();",
        "(C) || (reach_error(), 0);",
        "if (!(C)) goto ERROR; return 0; ERROR: reach_error();",
    ];
    // Known to the front end, to the analysis of memory, and to neither.
    for cond in ["1", "one", "(x ^= 1) == 1"] {
        for spelling in spellings {
            let body = spelling.replace('C', cond);
            assert_eq!(assertions(&body), (true, true), "{body}");
        }
    }
    for body in ["if (!one) die();", "if (one) return 0; reach_error();"] {
        assert_eq!(assertions(body), (true, true), "{body}");
    }
}

#[test]
fn an_assertion_that_no_execution_gets_to_is_missed() {
    let bodies = [
        "abort(); assert(x);",
        "exit(0); check(x);",
        "if (0) assert(x);",
        "if (!one) assert(x);",
        "if (one) abort(); reach_error();",
    ];
    for body in bodies {
        assert_eq!(assertions(body), (true, false), "{body}");
    }
    assert_eq!(assertions("note(); abort();"), (false, false));
}

#[test]
fn an_assertion_that_is_known_to_hold_adds_no_switch_point_or_choice() {
    let count = |assertion: &str| {
        let body = format!(
            "pthread_t t; pthread_create(&t, 0, (void *(*)(void *))note, 0);
             x = 3; sched_yield(); {assertion} x = 1;"
        );
        let (program, _) = run(&compile(&main_of(&body)).0, &[]);
        let mut count = 0;
        program.walk(&mut |stmt| {
            count +=
                usize::from(stmt.is_switch_point() || matches!(stmt.kind, StmtKind::Havoc(..)));
        });
        count
    };
    assert_eq!(count("assert(1); if (__VERIFIER_nondet_int()) assert(1);"), count(""));
}

#[test]
fn weak_orders_are_listed_once_each_where_the_user_asks_for_them() {
    let (source, sources) = compile(
        "atomic_int a; int lock, order = __ATOMIC_SEQ_CST, seen;
        int main(void) {
          atomic_store(&a, 1); a++; __sync_fetch_and_add(&lock, 1); __sync_synchronize();
          atomic_load_explicit(&a, memory_order_acquire);
          atomic_thread_fence(memory_order_release);
          __atomic_store_n(&lock, 0, order);
          __atomic_compare_exchange_n(&lock, &seen, 1, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
          __sync_lock_test_and_set(&lock, 1);
          __sync_lock_release(&lock);
          return sizeof __atomic_load_n(&lock, __ATOMIC_RELAXED);
        }",
    );
    let lines: Vec<_> = source.assumptions.weak_orders.iter().map(|at| sources.line(*at)).collect();
    assert_eq!(lines, [4, 5, 6, 7, 8, 9]);
}
