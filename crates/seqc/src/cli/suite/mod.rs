//! `seqc suite`: checks a list of tasks with known answers, each in a process of its own.

mod table;
mod tasks;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use clap::Parser;
use serde::Deserialize;

pub use self::table::Table;
use self::tasks::Task;
pub use self::tasks::{Expected, Score};
use super::args::{Cli, SuiteArgs};
use super::{BAD_INPUT, cannot_write};
use seqc_engine::{Bounds, Diagnostics, Event, Observer};
use seqc_process::{Finished, Limits};
use seqc_report::stored::StoredBounds;

/// How long after its timeout a check is told to end, and how long after that it is killed.
const GRACE: Duration = Duration::from_secs(1);
const DETAILS_HEADER: &str =
    "suite\tfile\tproperty\texpected\tscore\tverdict\tseconds\tbounds\treason";

/// What a check printed.
#[derive(Default, Deserialize)]
struct Answer {
    verdict: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    bounds: StoredBounds,
}

struct Scored {
    score: Score,
    answer: Answer,
    time: Duration,
}

pub fn run(args: &SuiteArgs, observer: &dyn Observer) -> Result<Table, Diagnostics> {
    let tasks = select(args)?;
    let mut details = args.details.as_deref().map(Details::create).transpose()?;
    let (mut table, next) = (Table::default(), AtomicUsize::new(0));
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..args.jobs.get().min(tasks.len()) {
            let (sender, tasks, next) = (sender.clone(), &tasks, &next);
            scope.spawn(move || {
                while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let result = check(task, args, observer);
                    if observer.interrupted() || sender.send((task, result)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        for (task, result) in results {
            let scored = result
                .map_err(|error| Diagnostics::message(format!("cannot run a check: {error}")))?;
            table.add(task, &scored);
            observer.on_event(Event::Progress(format!(
                "{} of {} tasks done",
                table.done(),
                tasks.len()
            )));
            if let Some(details) = &mut details {
                details.add(task, scored)?;
            }
        }
        Ok(table)
    })
}

/// The tasks to run. Mistakes that would have every one of them refused are errors.
fn select(args: &SuiteArgs) -> Result<Vec<Task>, Diagnostics> {
    if !args.root.is_dir() {
        return Err(Diagnostics::message(format!(
            "--root: `{}` is no folder",
            args.root.display()
        )));
    }
    let mut tasks = tasks::read(&args.tasks)?;
    tasks.retain(|task| {
        task.suite.starts_with(args.suite.as_deref().unwrap_or_default())
            && args.expected.is_none_or(|expected| task.expected == expected)
    });
    let Some(first) = tasks.first() else {
        return Err(Diagnostics::message(format!(
            "no task of `{}` is selected",
            args.tasks.display()
        )));
    };
    let words = ["seqc".into()].into_iter().chain(arguments(first, &[], args));
    if let Err(usage) = Cli::try_parse_from(words) {
        let usage = usage.to_string();
        let cause = usage.lines().next().unwrap_or_default().trim_start_matches("error: ");
        return Err(Diagnostics::message(format!("in the flags for `check`: {cause}")));
    }
    Ok(tasks)
}

fn arguments(task: &Task, own_flags: &[String], args: &SuiteArgs) -> Vec<OsString> {
    let timeout = args.timeout.as_secs_f64().to_string();
    let common = ["check", "--format", "json", "--timeout", &timeout].into_iter();
    let flags = own_flags.iter().chain(&args.check_flags).map(String::as_str);
    let mut words: Vec<OsString> = common.chain(flags).map(OsString::from).collect();
    words.extend(["--".into(), args.root.join(&task.file).into()]);
    words
}

fn check(task: &Task, args: &SuiteArgs, observer: &dyn Observer) -> io::Result<Scored> {
    let scratch = seqc_process::scratch()?;
    let own_flags = [&["--property".to_owned(), task.property.clone()], &task.flags[..]].concat();
    let mut command = Command::new(env::current_exe()?);
    command.args(arguments(task, &own_flags, args)).env("NO_COLOR", "1");
    let started = Instant::now();
    let stop = || observer.interrupted() || started.elapsed().saturating_sub(GRACE) > args.timeout;
    // Each check keeps to its own budget for memory.
    let limits =
        Limits { should_stop: &stop, memory_bytes: u64::MAX, output_bytes: u64::MAX, grace: GRACE };
    let finished = seqc_process::run(command, Stdio::null(), scratch.path(), limits)?.ok();
    let (score, answer) = score(task, finished);
    Ok(Scored { score, answer, time: started.elapsed() })
}

fn score(task: &Task, finished: Option<Finished>) -> (Score, Answer) {
    let because = |reason: &str| Answer { reason: reason.to_owned(), ..Answer::default() };
    let Some(Finished { status, stdout, stderr }) = finished else {
        return (Score::TimedOut, because("killed after the timeout"));
    };
    if status.code() == Some(BAD_INPUT.into()) {
        let error = stderr.lines().find(|line| line.contains("error")).unwrap_or_default();
        return (Score::Refused, because(error.trim_start_matches("error: ")));
    }
    match serde_json::from_str::<Answer>(&stdout) {
        Ok(answer) => (Score::of(task.expected, &answer.verdict, &answer.reason), answer),
        Err(_) => {
            let said: Vec<&str> = stderr.lines().filter(|line| !line.is_empty()).take(3).collect();
            (Score::Crashed, because(&format!("{status}: {}", said.join(" "))))
        }
    }
}

/// The file that gets a line for each task as it finishes.
struct Details<'a> {
    path: &'a Path,
    file: File,
}

impl Details<'_> {
    fn create(path: &Path) -> Result<Details<'_>, Diagnostics> {
        let file = File::create(path).map_err(|error| cannot_write(path, &error))?;
        let mut details = Details { path, file };
        details.write(DETAILS_HEADER).map(|()| details)
    }

    fn add(
        &mut self,
        task: &Task,
        Scored { score, answer, time }: Scored,
    ) -> Result<(), Diagnostics> {
        let cells = [
            task.suite.clone(),
            task.file.display().to_string(),
            task.property.clone(),
            if task.expected == Expected::Bug { "bug" } else { "safe" }.to_owned(),
            score.name().to_owned(),
            answer.verdict,
            format!("{:.2}", time.as_secs_f64()),
            Bounds::from(answer.bounds).to_string(),
            answer.reason,
        ];
        let cell = |text: String| match text.is_empty() {
            true => "-".to_owned(),
            false => text.replace(char::is_control, " "),
        };
        self.write(&cells.map(cell).join("\t"))
    }

    fn write(&mut self, line: &str) -> Result<(), Diagnostics> {
        let written = self.file.write_all(format!("{line}\n").as_bytes());
        written.map_err(|error| cannot_write(self.path, &error))
    }
}
