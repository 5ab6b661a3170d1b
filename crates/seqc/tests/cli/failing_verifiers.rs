//! A verifier that misbehaves gives `unknown`, and leaves nothing behind. Shell scripts play the part.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{LOST_UPDATE, OK, Run, Sandbox, UNKNOWN, wait_until};

/// It starts a prover, as Boogie does, and says who is running.
const HANGS: &str = "touch \"$TMPDIR/litter\"; sleep 1000 & echo $$ $! > new; mv new pids; wait";

fn with_script(script: &str) -> Sandbox {
    let sandbox = Sandbox::with(LOST_UPDATE);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox.write("script", format!("#!/bin/sh\n{script}\n"));
    // A file that this process wrote may still be open in a child that another test is forking, and
    // then cannot be run.
    sandbox.run("install", &["script", "verifier"]).exits(OK);
    sandbox
}

fn check_command(sandbox: &Sandbox, verifier: &str, flags: &str) -> Command {
    let mut command = sandbox.command(&format!("check in.cp --verifier {verifier} {flags}"));
    let variable = format!("SEQC_{}", verifier.to_uppercase());
    command.env(variable, sandbox.path("verifier")).env("TMPDIR", sandbox.path("tmp"));
    command
}

#[track_caller]
fn check_unknown(sandbox: &Sandbox, verifier: &str, flags: &str, reason: &str) {
    let run = Run::of(check_command(sandbox, verifier, &format!("--format json {flags}")));
    let run = run.exits(UNKNOWN);
    assert!(run.json()["reason"].as_str().unwrap().contains(reason), "{run}");
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

fn check_processes_end(sandbox: &Sandbox) {
    for pid in sandbox.read("pids").split_whitespace() {
        // An orphan stays a zombie where the first process reaps none, as in many containers.
        let stat = || fs::read_to_string(format!("/proc/{pid}/stat"));
        wait_until(|| stat().ok().is_none_or(|stat| stat.contains(") Z ")));
    }
}

#[test]
fn missing() {
    let sandbox = with_script("");
    fs::remove_file(sandbox.path("verifier")).unwrap();
    check_unknown(&sandbox, "cbmc", "", "set SEQC_CBMC");
    check_unknown(&sandbox, "boogie", "", "set SEQC_BOOGIE");
    sandbox.write("verifier", "not executable");
    check_unknown(&sandbox, "cbmc", "", "cannot run");
}

#[test]
fn crashing_or_printing_garbage() {
    for (script, reason) in [
        ("kill -KILL $$", "SIGKILL"),
        ("echo 'out of memory' >&2; exit 6", "out of memory"),
        ("exit 0", "cannot be read"),
        ("printf 'all \\377\\000 well\\n'", "cannot be read"),
    ] {
        for verifier in ["cbmc", "boogie"] {
            check_unknown(&with_script(script), verifier, "", reason);
        }
    }
}

#[test]
fn a_verdict_needs_a_clean_exit_or_a_trace() {
    let crashes = with_script("echo 'VERIFICATION SUCCESSFUL'; exit 1");
    check_unknown(&crashes, "cbmc", "", "exit status: 1");
    check_unknown(&with_script("echo 'VERIFICATION FAILED'; exit 10"), "cbmc", "", "trace");
}

#[test]
fn hanging() {
    let sandbox = with_script(HANGS);
    check_unknown(&sandbox, "cbmc", "--timeout 3", "timeout after 3 s");
    check_processes_end(&sandbox);
}

#[test]
fn out_of_memory() {
    // It keeps a line that never ends.
    check_unknown(
        &with_script("head -c 2000000000 /dev/zero | tail -n 1"),
        "cbmc",
        "--memory-limit 100",
        "out of memory",
    );
}

#[test]
fn both_failure_and_success() {
    for lines in [
        "VERIFICATION FAILED\\nVERIFICATION SUCCESSFUL",
        "VERIFICATION SUCCESSFUL\\nVERIFICATION FAILED",
    ] {
        let sandbox = with_script(&format!("printf '{lines}\\n'"));
        Run::of(check_command(&sandbox, "cbmc", "--rounds 3")).exits(UNKNOWN);
    }
}

#[test]
fn interrupted() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = with_script(HANGS);
        let mut command = check_command(&sandbox, "cbmc", "--rounds 3");
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        wait_until(|| sandbox.path("pids").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();

        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal.as_raw()));
        assert!(output.stdout.is_empty());
        assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
        check_processes_end(&sandbox);
    }
}
