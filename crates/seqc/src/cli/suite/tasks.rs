//! A list of tasks with known answers, and how a run's answer is scored.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use seqc_engine::Diagnostics;
use seqc_engine::input::read_data;

const COLUMNS: [&str; 6] = ["suite", "repo", "path", "property", "expected", "flags"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Expected {
    Bug,
    #[value(alias = "bounded")]
    Safe,
}

pub struct Task {
    pub suite: String,
    /// Relative to the root.
    pub file: PathBuf,
    pub property: String,
    pub expected: Expected,
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Score {
    Right,
    Wrong,
    Missed,
    Refused,
    TimedOut,
    Unknown,
    Crashed,
}

impl Score {
    pub const ALL: [Score; 7] = {
        use Score::*;
        [Right, Wrong, Missed, Refused, TimedOut, Unknown, Crashed]
    };

    pub fn name(self) -> &'static str {
        match self {
            Score::Right => "right",
            Score::Wrong => "wrong",
            Score::Missed => "missed",
            Score::Refused => "refused",
            Score::TimedOut => "timed out",
            Score::Unknown => "unknown",
            Score::Crashed => "crashed",
        }
    }

    pub fn of(expected: Expected, verdict: &str, reason: &str) -> Score {
        match (expected, verdict) {
            (Expected::Bug, "bug") | (Expected::Safe, "safe" | "bounded") => Score::Right,
            (Expected::Bug, "safe") | (Expected::Safe, "bug") => Score::Wrong,
            (Expected::Bug, "bounded") => Score::Missed,
            _ if reason.starts_with("timeout") => Score::TimedOut,
            _ => Score::Unknown,
        }
    }
}

/// Reads a table of tab-separated values, whose first line names the columns.
pub fn read(path: &Path) -> Result<Vec<Task>, Diagnostics> {
    let text = read_data(path)?;
    let malformed = |index: usize, cause: String| {
        Diagnostics::message(format!("{}:{}: {cause}", path.display(), index + 1))
    };
    let header: Vec<&str> = text.lines().next().unwrap_or_default().split('\t').collect();
    if let Some(missing) = COLUMNS.iter().find(|name| !header.contains(name)) {
        return Err(malformed(0, format!("the task list has no column `{missing}`")));
    }
    let rows = text.lines().enumerate().skip(1).filter(|(_, line)| !line.is_empty());
    rows.map(|(index, line)| task(&header, line).map_err(|cause| malformed(index, cause))).collect()
}

fn task(header: &[&str], line: &str) -> Result<Task, String> {
    let cells: Vec<&str> = line.split('\t').collect();
    if cells.len() != header.len() {
        return Err(format!("expected {} columns, found {}", header.len(), cells.len()));
    }
    let [suite, repo, path, property, expected, flags] = COLUMNS.map(|name| {
        header.iter().position(|column| *column == name).map_or("", |column| cells[column])
    });
    let flags = shlex::split(if flags == "-" { "" } else { flags });
    Ok(Task {
        suite: suite.to_owned(),
        file: Path::new(repo).join(path),
        property: property.to_owned(),
        expected: Expected::from_str(expected, false)
            .map_err(|_| format!("expected `bug`, `safe` or `bounded`, found `{expected}`"))?,
        flags: flags.ok_or("a quote in the flags is never closed")?,
    })
}
