//! Input that is no program gets a short diagnostic and nothing else.

use std::fs::{self, File};

use crate::sandbox::{LOST_UPDATE, Sandbox};

/// Asserts that every command refuses `in.cp`, and that no file is written.
#[track_caller]
pub fn check_refused(sandbox: &Sandbox, cause: &str) {
    for command in ["check", "explore", "translate", "translate -o out.c --map out.map"] {
        sandbox.seqc(&format!("{command} in.cp")).refuses(cause);
    }
    assert!(!sandbox.path("out.c").exists() && !sandbox.path("out.map").exists());
}

#[test]
fn several_errors_in_one_run() {
    let source = "\
var x: int := 0
proc main() begin
  x := true;
  post wroker();
  assert y > 0
end
";
    let sandbox = Sandbox::with(source);
    check_refused(&sandbox, "in.cp:3:");
    insta::assert_snapshot!(format!("{source}\n{}", sandbox.seqc("check in.cp")));
}

#[test]
fn empty_or_cut_short() {
    check_refused(&Sandbox::with(""), "proc main()");
    check_refused(&Sandbox::with(&LOST_UPDATE[..100]), "in.cp:");
    check_refused(&Sandbox::with("proc main() begin /* skip end"), "in.cp:1:");
}

#[test]
fn binary_junk() {
    for seed in 0..5 {
        let mut junk = vec![0; 100_000];
        fastrand::Rng::with_seed(seed).fill(&mut junk);
        let sandbox = Sandbox::with(junk);
        check_refused(&sandbox, "in.cp:");
        let stderr = sandbox.seqc("check in.cp").stderr;
        assert!(!stderr.contains(|c: char| c.is_control() && c != '\n'), "{stderr:?}");
    }
}

#[test]
fn very_long_lines_and_words() {
    let (padding, word) = ("skip; ".repeat(20_000), "x".repeat(100_000));
    let main = |body: String| Sandbox::with(format!("proc main() begin {body} end"));
    check_refused(&main(format!("{padding} assert oops; {padding}")), "assert oops");
    check_refused(&main(format!("assert {word}")), "xxx");
    check_refused(&main(format!("call {word}()")), "xxx");
    check_refused(&main(format!("assert {} > 0", "9".repeat(100_000))), "999");
}

#[test]
fn a_flood_of_errors() {
    let body: String = (0..5000).map(|n| format!("x{n} := 1;\n")).collect();
    check_refused(&Sandbox::with(format!("proc main() begin {body} end")), "`x0`");
}

#[test]
fn a_huge_file() {
    let sandbox = Sandbox::with("");
    File::create(sandbox.path("in.cp")).unwrap().set_len((32 << 20) + 1).unwrap();
    check_refused(&sandbox, "limit of 32 MiB");
}

#[test]
fn no_file_or_a_directory() {
    let sandbox = Sandbox::with("");
    fs::remove_file(sandbox.path("in.cp")).unwrap();
    check_refused(&sandbox, "cannot read `in.cp`");
    fs::create_dir(sandbox.path("in.cp")).unwrap();
    check_refused(&sandbox, "directory");
}

#[test]
fn another_language() {
    let sandbox = Sandbox::with("");
    sandbox.write("in.java", "class Main {}");
    sandbox.seqc("check in.java").refuses("seqc reads .cp, .c, .i and .bpl files");
}

#[test]
fn a_failed_translation_keeps_the_old_output() {
    let sandbox = Sandbox::with(
        "var m: [int] int\nproc main() begin\n  assume (forall i: int :: m[i] > i);\n  assert m[0] > 0\nend",
    );
    sandbox.write("out.c", "old");
    sandbox.seqc("translate in.cp -o out.c").refuses("in.cp:3:");
    assert_eq!(sandbox.read("out.c"), "old");
}
