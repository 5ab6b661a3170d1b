//! Runs another program, so that nothing of it outlives the run.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// A child and all that it starts, such as a prover.
struct Group(Child);

impl Group {
    /// Leaves the child to be reaped, so that its id stays ours until the group is killed.
    fn has_exited(&self) -> io::Result<bool> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.0)), peek)?.is_some())
    }

    /// Gives the group some time to end what it started in groups of their own.
    fn ask_to_end(&self, grace: Duration) {
        let asked = Instant::now();
        _ = kill_process_group(Pid::from_child(&self.0), Signal::TERM);
        while asked.elapsed() < grace && self.has_exited().is_ok_and(|exited| !exited) {
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn end(mut self) -> io::Result<ExitStatus> {
        // This fails only when nobody is left.
        _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        self.0.wait()
    }
}

/// Runs `command` with its output and its own temporary files in `scratch`. `None` if `stop` ended it,
/// which is by force once `grace` has passed.
pub fn run(
    mut command: Command,
    scratch: &Path,
    stop: &dyn Fn() -> bool,
    grace: Duration,
) -> io::Result<Option<Finished>> {
    let (stdout, stderr) = (scratch.join("stdout"), scratch.join("stderr"));
    command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    let group = Group(command.env("TMPDIR", scratch).process_group(0).spawn()?);
    let exited = loop {
        match group.has_exited() {
            Ok(false) if !stop() => thread::sleep(POLL_INTERVAL),
            exited => break exited,
        }
    };
    if matches!(exited, Ok(false)) {
        group.ask_to_end(grace);
    }
    let status = group.end()?;
    if !exited? {
        return Ok(None);
    }
    let read =
        |path: &Path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Some(Finished { status, stdout: read(&stdout)?, stderr: read(&stderr)? }))
}
