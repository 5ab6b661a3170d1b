//! Runs another program within limits, so that nothing of it outlives the run.

mod memory;

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use tempfile::TempDir;

pub use memory::{available_bytes, resident_bytes};

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Finding a child's descendants takes a look at every process of the machine.
const MEMORY_INTERVAL: Duration = Duration::from_millis(200);

/// A program that ended by itself.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output, with invalid UTF-8 replaced.
    pub stdout: String,
    /// Its standard error, likewise.
    pub stderr: String,
}

/// Which of the [`Limits`] ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halted {
    /// `should_stop`.
    Stopped,
    /// `memory_bytes`.
    OutOfMemory,
    /// `output_bytes`.
    TooMuchOutput,
}

/// When a program is ended.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// Polled every few milliseconds.
    pub should_stop: &'a dyn Fn() -> bool,
    /// For the resident memory of the program and its descendants together.
    pub memory_bytes: u64,
    /// For its standard output and error together.
    pub output_bytes: u64,
    /// The time from `SIGTERM` to `SIGKILL`, in which it can end what it started in other process groups.
    pub grace: Duration,
}

/// A temporary folder, which is removed when it is dropped.
pub fn scratch() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("seqc-").tempdir()
}

/// Runs `command` in a process group of its own, with its output and its temporary files in `scratch`.
///
/// If it is to run in that folder, its `TMPDIR` is `.`, so it never sees the folder's name.
pub fn run(
    mut command: Command,
    stdin: Stdio,
    scratch: &Path,
    limits: Limits,
) -> io::Result<Result<Finished, Halted>> {
    let outputs = [scratch.join("stdout"), scratch.join("stderr")];
    let printed = || outputs.iter().flat_map(fs::metadata).map(|file| file.len()).sum::<u64>();
    let tmpdir = if command.get_current_dir() == Some(scratch) { Path::new(".") } else { scratch };
    command.stdin(stdin).stdout(File::create(&outputs[0])?).stderr(File::create(&outputs[1])?);
    let mut child = command.env("TMPDIR", tmpdir).process_group(0).spawn()?;

    let (id, mut measured) = (child.id(), Instant::now());
    let halted = supervise(Group(Pid::from_child(&child)), limits.grace, || {
        if (limits.should_stop)() {
            Some(Halted::Stopped)
        } else if printed() > limits.output_bytes {
            Some(Halted::TooMuchOutput)
        } else if measured.elapsed() > MEMORY_INTERVAL {
            measured = Instant::now();
            (memory::of_tree(id) > limits.memory_bytes).then_some(Halted::OutOfMemory)
        } else {
            None
        }
    });
    let status = child.wait()?;
    let is_too_long = printed() > limits.output_bytes;
    match halted?.or(is_too_long.then_some(Halted::TooMuchOutput)) {
        Some(halted) => Ok(Err(halted)),
        None => Ok(Ok(Finished { status, stdout: read(&outputs[0])?, stderr: read(&outputs[1])? })),
    }
}

/// A child and all that it starts, such as a prover. They are killed when this is dropped.
struct Group(Pid);

impl Drop for Group {
    fn drop(&mut self) {
        // This fails only when nobody is left.
        _ = kill_process_group(self.0, Signal::KILL);
    }
}

/// Waits until the group's leader exits, or `check` gives a reason to end it.
fn supervise(
    group: Group,
    grace: Duration,
    mut check: impl FnMut() -> Option<Halted>,
) -> io::Result<Option<Halted>> {
    let (leader, (sender, exit)) = (group.0, mpsc::channel());
    thread::scope(move |scope| {
        // The scope waits for the thread below, so the group must end first, even on a panic.
        let group = group;
        // The leader is left to be reaped, so that its id stays ours until the group is killed.
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let wait = move || _ = sender.send(retry_on_intr(|| waitid(WaitId::Pid(leader), peek)));
        thread::Builder::new().stack_size(1 << 16).spawn_scoped(scope, wait)?;
        while let Err(RecvTimeoutError::Timeout) = exit.recv_timeout(POLL_INTERVAL) {
            if let Some(halted) = check() {
                _ = kill_process_group(group.0, Signal::TERM);
                _ = exit.recv_timeout(grace);
                return Ok(Some(halted));
            }
        }
        Ok(None)
    })
}

fn read(path: &Path) -> io::Result<String> {
    let text = String::from_utf8(fs::read(path)?);
    Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
