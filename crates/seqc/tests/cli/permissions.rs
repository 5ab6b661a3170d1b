//! Permission regions in C.

use crate::expectation::testsuite;
use crate::messages::result;
use crate::sandbox::{BUG, OK, Sandbox};
use crate::tools;

const WITHDRAWALS: &str = include_str!("../../../../examples/withdrawals.c");

fn side_by_side(one: &str, other: &str) -> Sandbox {
    let text = format!(
        "#include <pthread.h>\n#include <stdlib.h>\n#include <seqc.h>\n\
         pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;\nint a[4], *heap; struct {{ int x, y; }} s;\n\
         void own(void) {{ int local; SEQC_PERMIT_WRITE(local); }}\n\
         void early(void) {{ SEQC_PERMIT_WRITE(s); if (!a[0]) return; }}\n\
         void *run(void *arg) {{ {one} return arg; }}\n\
         int main(void) {{ pthread_t t; heap = calloc(4, sizeof(int)); pthread_create(&t, 0, run, 0);\n{{ {other} }}\npthread_join(t, 0); }}\n"
    );
    Sandbox::with_files(&[("in.c", &text)])
}

#[test]
fn two_permissions_conflict_where_their_bytes_and_their_blocks_overlap() {
    let locked = |code| format!("pthread_mutex_lock(&m); {{ {code} }} pthread_mutex_unlock(&m);");
    for (one, other, conflicts) in [
        ("SEQC_PERMIT_READ(s);", "SEQC_PERMIT_READ(s);", false),
        ("SEQC_PERMIT_READ(s);", "SEQC_PERMIT_WRITE(s.y);", true),
        ("SEQC_PERMIT_WRITE(s.x);", "SEQC_PERMIT_WRITE(s.y);", false),
        ("SEQC_PERMIT_WRITE_ARRAY(a, 2);", "SEQC_PERMIT_READ(a[2]);", false),
        ("SEQC_PERMIT_WRITE_ARRAY(heap, 3);", "SEQC_PERMIT_READ_ARRAY(heap + 2, 2);", true),
        ("SEQC_PERMIT_WRITE_ARRAY(a + 1, 0);", "SEQC_PERMIT_WRITE(a);", false),
        (
            "SEQC_PERMIT_WRITE(a[0]); SEQC_PERMIT_WRITE(a[1]);",
            "SEQC_PERMIT_READ(a[3]); SEQC_PERMIT_READ(a[1]);",
            true,
        ),
        ("SEQC_PERMIT_WRITE(s); SEQC_PERMIT_WRITE(s.x);", "", false),
        ("own();", "own();", false),
        (&locked("early();"), &locked("early();"), false),
        (&locked("early();"), "early();", true),
    ] {
        for command in ["explore in.c", "check in.c --scheme lazy --rounds 2"] {
            let args = format!("{command} --property race");
            let found = result(&side_by_side(one, other), &args, if conflicts { BUG } else { OK });
            assert_eq!(found["kind"] == "permission_conflict", conflicts, "{one} {other}");
            assert_eq!(found.get("permissions").is_some(), conflicts, "{one} {other}");
        }
    }
}

#[test]
fn the_report_shows_both_blocks_and_only_race_looks_for_them() {
    let sandbox = Sandbox::with_files(&[("in.c", WITHDRAWALS)]);
    insta::assert_snapshot!(sandbox.seqc("explore in.c --property race").exits(BUG));
    sandbox.seqc("check in.c").exits(OK);
    if tools::cbmc().is_some() {
        sandbox.seqc("check in.c --property race --rounds 1 --verifier cbmc").exits(BUG);
    }
}

#[test]
fn some_elements_are_named_by_the_first_and_cannot_be_fewer_than_none() {
    let both = |code| {
        side_by_side(code, code).seqc("explore in.c --property race,runtime").exits(BUG).stdout
    };
    assert!(both("SEQC_PERMIT_WRITE_ARRAY(a + 1, 2);").contains("permissions for a[1]\n"));
    assert!(both("SEQC_PERMIT_WRITE_ARRAY(a + 1, -1);").contains("negative number"));
}

#[test]
fn another_compiler_takes_the_header() {
    let Some(gcc) = tools::gcc() else { return };
    let folder = testsuite().join("../crates/c-syntax/include/seqc.h");
    let sandbox = Sandbox::with_files(&[
        ("in.c", WITHDRAWALS),
        ("seqc.h", &std::fs::read_to_string(folder).unwrap()),
    ]);
    sandbox.run(&gcc, &["-Wall", "-Werror", "-pedantic", "-pthread", "-I.", "in.c"]).exits(0);
}
