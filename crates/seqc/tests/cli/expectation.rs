//! The programs in `testsuite/`, and what their headers say. Its README gives the syntax.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{BAD_INPUT, BUG, OK, Run};

/// Each bound on schedules, with its least value, and the one that holds where a header gives none.
const BOUNDS: [(&str, u32, &str); 5] = [
    ("rounds", 1, "2"),
    ("delays", 0, "2"),
    ("contexts", 1, "4"),
    ("pending", 0, "2"),
    ("nodes", 1, "6"),
];
/// How far a program that never fails is searched.
const LIMIT_FOR_NEVER: u32 = 4;

pub fn testsuite() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testsuite")
}

pub struct Program {
    /// Relative to [`testsuite`].
    pub path: String,
    pub text: String,
}

/// The programs of some folders, in a fixed order.
pub fn programs(folders: &[&str]) -> Vec<Program> {
    let mut programs = Vec::new();
    for folder in folders {
        for entry in fs::read_dir(testsuite().join(folder)).unwrap().map(Result::unwrap) {
            let path = format!("{folder}/{}", entry.file_name().display());
            programs.push(Program { path, text: fs::read_to_string(entry.path()).unwrap() });
        }
    }
    assert!(!programs.is_empty());
    programs.sort_by(|a, b| a.path.cmp(&b.path));
    programs
}

#[derive(Debug)]
pub enum Outcome {
    Bug { property: String, line: Option<u64> },
    NoBug,
    Bounded,
    Error { line: u64 },
}

pub struct Expectation {
    pub flags: String,
    pub outcome: Outcome,
}

impl Program {
    /// What is expected of `engine` when schedules are bounded by `bound`, one of [`BOUNDS`].
    pub fn expectations(&self, engine: &str, bound: &str) -> Vec<Expectation> {
        if let Some(header) = self.text.strip_prefix("// least bound that shows the bug: ") {
            return around_least_bound(header.lines().next().unwrap(), bound);
        }
        let lines: Vec<_> = self.text.lines().filter_map(|l| l.strip_prefix("// expect")).collect();
        assert!(!lines.is_empty(), "{} expects nothing", self.path);
        let applicable = lines.iter().filter_map(|line| {
            let (engines, rest) = line.split_once(':').unwrap();
            let (flags, outcome) = rest.split_once("=> ").unwrap();
            let flags = with_one_bound(flags, bound).filter(|_| is_among(engine, engines))?;
            Some(Expectation { flags, outcome: Outcome::parse(outcome) })
        });
        applicable.collect()
    }
}

fn is_among(engine: &str, engines: &str) -> bool {
    let Some(engines) = engines.strip_prefix(" on ") else { return true };
    let is_known = |name| ["explore", "builtin", "cbmc", "boogie"].contains(&name);
    assert!(engines.split(", ").all(is_known), "unknown engine in `{engines}`");
    engines.split(", ").any(|name| name == engine)
}

fn least_and_default(bound: &str) -> Option<(u32, &'static str)> {
    BOUNDS.iter().find(|(name, ..)| *name == bound).map(|&(_, least, default)| (least, default))
}

/// `None` if the flags leave this bound out, with `-` for its value.
fn with_one_bound(flags: &str, bound: &str) -> Option<String> {
    let (mut words, mut kept) = (flags.split_whitespace(), Vec::new());
    let (_, mut limit) = least_and_default(bound).unwrap();
    while let Some(word) = words.next() {
        match word.strip_prefix("--") {
            Some(name) if name == bound => limit = words.next().unwrap(),
            Some(name) if least_and_default(name).is_some() => _ = words.next(),
            _ => kept.push(word),
        }
    }
    (limit != "-").then(|| format!("--{bound} {limit} {}", kept.join(" ")))
}

fn around_least_bound(header: &str, bound: &str) -> Vec<Expectation> {
    let at = |limit: u32, outcome| Expectation {
        flags: format!("--{bound} {limit} --property assert"),
        outcome,
    };
    let least = header.split("; ").find_map(|part| part.strip_prefix(bound)?.strip_prefix(": "));
    let Some(least) = least else { return Vec::new() };
    let least: u32 = match least {
        "never" => return vec![at(LIMIT_FOR_NEVER, Outcome::NoBug)],
        number => number.parse().unwrap(),
    };
    let fails = at(least, Outcome::Bug { property: "assert".to_owned(), line: None });
    let below =
        (least > least_and_default(bound).unwrap().0).then(|| at(least - 1, Outcome::Bounded));
    [fails].into_iter().chain(below).collect()
}

impl Outcome {
    fn parse(text: &str) -> Outcome {
        match (text, text.split_once(" at ")) {
            ("no bug", _) => Outcome::NoBug,
            ("bounded", _) => Outcome::Bounded,
            (_, Some(("error", line))) => Outcome::Error { line: line.parse().unwrap() },
            (_, Some((property, line))) => {
                Outcome::Bug { property: property.to_owned(), line: Some(line.parse().unwrap()) }
            }
            (_, None) => panic!("`{text}` is not an outcome"),
        }
    }

    pub fn is_bug(&self) -> bool {
        matches!(self, Outcome::Bug { .. })
    }

    /// `run` must have had `--format json`.
    pub fn is_met_by(&self, run: &Run) -> bool {
        match self {
            Outcome::NoBug => run.status == Some(OK),
            Outcome::Bounded => run.status == Some(OK) && run.json()["verdict"] == "bounded",
            Outcome::Error { line } => {
                run.status == Some(BAD_INPUT) && run.stderr.contains(&format!(".cp:{line}:"))
            }
            Outcome::Bug { .. } if run.status != Some(BUG) => false,
            Outcome::Bug { property, line } => {
                let result = run.json();
                let blocked = result["blocked"].as_array().into_iter().flatten();
                let racing = result["race"].as_array().into_iter().flatten();
                let steps = result["trace"].as_array().into_iter().flatten();
                let cycle =
                    steps.skip(result["cycle"].as_u64().map_or(usize::MAX, |at| at as usize));
                let mut places = blocked.chain(racing).chain(cycle).chain([&result["location"]]);
                result["property"] == *property
                    && line.is_none_or(|line| places.any(|place| place["line"] == line))
            }
        }
    }
}
