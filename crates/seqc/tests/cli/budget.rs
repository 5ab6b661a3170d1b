//! The timeout, the limit on memory and signals hold in every phase. Each input here would never end without them.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{OK, Run, Sandbox, UNKNOWN, wait_until};

/// A program in which `A<levels>` stands for 2^levels statements.
fn doubling(levels: u32) -> Sandbox {
    let macros: String = (1..=levels).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    let source =
        format!("#define A0 x++;\n{macros}int x;\nint main(void) {{ A{levels} return 1 / x; }}\n");
    Sandbox::with_files(&[("in.c", &source)])
}

/// The preprocessor waits for ever to read this header.
fn with_endless_header() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("in.c", "#include \"pipe.h\"\nint main(void) {}\n")]);
    sandbox.run("mkfifo", &["pipe.h"]).exits(OK);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox
}

fn temporary_files(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("tmp")).unwrap().count()
}

#[track_caller]
fn check_unknown(run: Run, reason: &str) {
    let run = run.exits(UNKNOWN);
    assert!(run.stdout.starts_with(&format!("unknown: {reason}")), "{run}");
}

#[test]
fn the_timeout_ends_the_preprocessor() {
    let sandbox = with_endless_header();
    let mut command = sandbox.command("check in.c --timeout 0.2");
    command.env("TMPDIR", sandbox.path("tmp"));
    check_unknown(Run::of(command), "timeout after 0.2 s");
    assert_eq!(temporary_files(&sandbox), 0);
    sandbox.seqc("translate in.c --timeout 0.2").refuses("timeout after 0.2 s");
    sandbox.seqc("compare in.c --timeout 1").refuses("timeout after 1 s");
}

#[test]
fn a_signal_during_preprocessing_leaves_nothing() {
    for command in ["check in.c", "translate in.c", "explore in.c", "compare in.c"] {
        let sandbox = with_endless_header();
        let mut child =
            sandbox.command(command).env("TMPDIR", sandbox.path("tmp")).spawn().unwrap();
        wait_until(|| temporary_files(&sandbox) > 0);
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
        assert_eq!(temporary_files(&sandbox), 0, "{command}");
    }
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let sandbox = with_endless_header();
    let mut command = Command::new("nohup");
    command
        .args([env!("CARGO_BIN_EXE_seqc"), "check", "in.c", "--timeout", "2"])
        .stdout(Stdio::null());
    let mut child =
        command.current_dir(sandbox.path("")).env("TMPDIR", sandbox.path("tmp")).spawn().unwrap();
    wait_until(|| temporary_files(&sandbox) > 0);
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(UNKNOWN));
}

#[test]
fn the_limit_on_memory_holds_for_the_preprocessor_and_the_front_end() {
    for levels in [40, 17] {
        let reason = "out of memory: the limit is 30 MiB";
        check_unknown(doubling(levels).seqc("check in.c --memory-limit 30"), reason);
        doubling(levels).seqc("translate in.c --memory-limit 30").refuses(reason);
    }
}

#[test]
fn a_timeout_leaves_the_bounds_that_were_finished() {
    let endless = "var n: int := 0 proc main() begin while * do n := n + 1 done; assert n >= 0 end";
    let result = Sandbox::with(endless)
        .seqc("check in.cp --scheme lazy --timeout 2 --format json")
        .exits(OK)
        .json();
    assert_eq!(
        (&result["verdict"], &result["cuts"][0]["kind"]),
        (&"bounded".into(), &"loop".into())
    );
}
