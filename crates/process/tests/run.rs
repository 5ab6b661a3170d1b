//! Shell scripts, run within limits.

use std::process::{Command, Stdio};
use std::time::Duration;

use seqc_process::{Finished, Halted, Limits, available_bytes, resident_bytes, run, scratch};

const NONE: Limits = Limits {
    should_stop: &|| false,
    memory_bytes: u64::MAX,
    output_bytes: u64::MAX,
    grace: Duration::ZERO,
};

fn sh(script: &str, limits: Limits) -> Result<Finished, Halted> {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    run(command, Stdio::null(), scratch().unwrap().path(), limits).unwrap()
}

#[test]
fn a_run_gives_its_status_and_both_outputs() {
    let finished = sh("printf 'a\\377'; basename \"$TMPDIR\" >&2; exit 3", NONE).unwrap();
    assert_eq!((finished.status.code(), &finished.stdout[..]), (Some(3), "a\u{fffd}"));
    assert!(finished.stderr.starts_with("seqc-"), "{finished:?}");
}

#[test]
fn a_stop_ends_even_what_ignores_the_request() {
    let folder = scratch().unwrap();
    let ready = folder.path().join("ready");
    let script = format!("trap '' TERM; touch \"{}\"; sleep 1000", ready.display());
    let limits =
        Limits { should_stop: &|| ready.exists(), grace: Duration::from_millis(20), ..NONE };
    assert_eq!(sh(&script, limits).unwrap_err(), Halted::Stopped);
}

#[test]
fn output_is_limited_whether_or_not_the_program_ends() {
    for script in ["echo 1234567890", "echo 1234567890 >&2; sleep 1000"] {
        let halted = sh(script, Limits { output_bytes: 10, ..NONE }).unwrap_err();
        assert_eq!(halted, Halted::TooMuchOutput);
    }
}

#[test]
fn the_memory_of_descendants_counts() {
    let script = "(dd if=/dev/zero bs=65536k count=1 | sleep 1000); true";
    let halted = sh(script, Limits { memory_bytes: 32 << 20, ..NONE }).unwrap_err();
    assert_eq!(halted, Halted::OutOfMemory);
}

#[test]
fn this_process_uses_some_of_the_memory() {
    assert!((1..available_bytes()).contains(&resident_bytes()) && available_bytes() < u64::MAX);
}
