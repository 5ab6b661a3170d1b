//! C programs in which a plain points-to analysis takes every pointer for every other.

use crate::sandbox::{BUG, OK, Run, Sandbox, UNKNOWN};

/// The square of this is past the limit on targets.
const CELLS: usize = 170;

/// The text once for each cell, with its number for `#`.
fn each(text: &str) -> String {
    (0..CELLS).map(|at| text.replace('#', &at.to_string()) + "\n").collect()
}

/// Each pointer is set to its own cell and then followed. `mix` lets any of them point to any cell.
fn program(before: &str, after: &str) -> String {
    format!(
        "#include <assert.h>
        unsigned __VERIFIER_nondet_uint(void);
        int mode, *any;
        {}
        void set(int **pointer, int *cell) {{ *pointer = cell; }}
        void mix(void) {{ {} {} }}
        int main(void) {{ {} {before}; {} {after}; mode = 1; }}",
        each("int cell#, *pointer#;"),
        each("any = pointer#;"),
        each("pointer# = any;"),
        each("set(&pointer#, &cell#);"),
        each("{ int *p = pointer#; *p += 1; *p += 1; *p += 1; *p += 1; }"),
    )
}

fn run(command: &str, before: &str, after: &str) -> Run {
    Sandbox::with_files(&[("in.c", &program(before, after))]).seqc(command)
}

fn check(before: &str, after: &str) -> Run {
    run("check in.c --rounds 1 --unwind 1", before, after)
}

#[test]
fn a_helper_does_not_mix_the_pointers_of_its_callers() {
    check("", "assert(cell7 == 4)").exits(OK);
    check("set(&pointer7, &cell8)", "assert(cell7 == 4)").exits(BUG);
}

#[test]
fn a_function_that_never_runs_is_left_out() {
    check("if (mode) mix()", "assert(cell7 == 4)").exits(OK);
    check("if (mode) mix()", "assert(cell7 == 5)").exits(BUG);
}

#[test]
fn one_that_only_the_verifier_can_reach_is_reported() {
    let run = check("if (__VERIFIER_nondet_uint() * 40503 == 977) mix()", "assert(cell7 == 4)");
    assert!(run.exits(UNKNOWN).stdout.contains("no trial run called"));
}

#[test]
fn a_step_back_to_a_container_is_followed_or_reported() {
    let list = "struct node { long key, link; } node = {5}; long *link = &node.link";
    let key = "((struct node *)((char *)link - sizeof(long)))->key";
    check(list, &format!("assert({key} == 5)")).exits(OK);
    check(list, &format!("assert({key} == 6)")).exits(BUG);

    let inner = "struct { long a, b, c; } outer; long *volatile last = &outer.c";
    let run = check(inner, "long *volatile middle = last - 1; *middle = 1").exits(UNKNOWN);
    assert!(run.stdout.contains("moved back"), "{run}");
}
