//! Asks a server, which is `runtime/server.c`, for native runs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::question::Step;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// With this digest of all that its threads saw.
    Outcome(u64),
    Deadlock,
    /// ThreadSanitizer made a report.
    Race,
    /// The process ended before its conclusion.
    Crash,
    /// The scheduler gave up.
    Endless,
}

pub struct Run {
    pub ending: Ending,
    /// In words, what each thread saw.
    pub sights: String,
}

pub struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(executable: &Path) -> Server {
        // ThreadSanitizer cannot start where addresses are very random, but not every container lets that be changed.
        let can_fix = Command::new("setarch").args(["-R", "true"]).output();
        let can_fix = can_fix.is_ok_and(|output| output.status.success());
        let mut command = Command::new(if can_fix { Path::new("setarch") } else { executable });
        if can_fix {
            command.arg("-R").arg(executable);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        Server { replies: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Runs the program at this position of the batch: along `steps`, and then at random. A later attempt differs.
    pub fn run(&mut self, position: usize, seed: u64, attempt: u32, steps: &[Step]) -> Run {
        let seed = fastrand::Rng::with_seed(seed << 16 | u64::from(attempt)).u32(..);
        let mut request = format!("{position} {seed} {attempt} {}", steps.len());
        for Step { thread, line, segments } in steps {
            request += &format!(" {thread} {line} {segments}");
        }
        request.push('\n');
        self.process.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();

        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        let [ending, outcome, sights] = Vec::from_iter(reply.splitn(3, ' '))[..] else {
            panic!("the server has ended: {:?}", self.process.wait());
        };
        let ending = match ending {
            "outcome" => Ending::Outcome(outcome.parse().unwrap()),
            "deadlock" => Ending::Deadlock,
            "race" => Ending::Race,
            "crash" => Ending::Crash,
            "endless" => Ending::Endless,
            _ => panic!("the server says: {reply}"),
        };
        Run { ending, sights: sights.trim().to_owned() }
    }
}

impl Drop for Server {
    /// To wait closes its input, and it then ends.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
