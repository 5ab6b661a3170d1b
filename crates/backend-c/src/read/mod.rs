//! Reads what CBMC printed.

mod json;
mod text;

use seqc_ir::{Outcome, Record, Tag};
use seqc_verifier::unless_contradicted;

use crate::{ASSERTION_MARK, RECORD_MARK};

/// Parts of the warnings by which CBMC admits that it left something out of its formula.
const UNSOUND: [&str; 3] = ["warning: ignoring", "no body for", "is unsound"];

/// Parts of the lines, in either form of output, that no successful run prints.
const FAILURES: [&str; 12] = [
    "VERIFICATION FAILED",
    "VERIFICATION ERROR",
    "VERIFICATION INCONCLUSIVE",
    ": FAILURE",
    "\"FAILURE\"",
    "\"failure\"",
    "\"failed\"",
    "Counterexample:",
    "Trace for ",
    "Violated property:",
    "PARSING ERROR",
    "CONVERSION ERROR",
];

/// CBMC's answer, from its plain or `--json-ui` output. `None` if `stdout` is not CBMC's.
pub fn read(stdout: &str) -> Option<Outcome> {
    let report = if stdout.trim_start().starts_with('[') { json::read(stdout) } else { None };
    let outcome = report.or_else(|| text::read(stdout))?.outcome();
    Some(unless_contradicted(outcome, stdout, tells_of_failure))
}

fn tells_of_failure(line: &str) -> bool {
    let is_count = line.starts_with("** ") && line.contains(" failed");
    is_count && !line.starts_with("** 0 of ") || FAILURES.iter().any(|part| line.contains(part))
}

/// What either form of output says.
#[derive(Default)]
struct Report {
    /// The verdict, if there is one.
    is_successful: Option<bool>,
    /// The first line of each message outside a trace.
    messages: Vec<String>,
    /// The description of each property that is listed as failed.
    failed: Vec<String>,
    traces: Vec<Trace>,
}

/// A trace up to its first failure, where the execution ends though CBMC may go on.
#[derive(Default)]
struct Trace {
    records: Vec<Record>,
    /// Why `records` is not the whole story.
    unreadable: Option<String>,
    /// The description of the failed property.
    failure: Option<String>,
}

impl Report {
    fn note(&mut self, message: &str) {
        match message {
            "VERIFICATION SUCCESSFUL" => self.is_successful = Some(true),
            "VERIFICATION FAILED" => self.is_successful = Some(false),
            "" => {}
            _ => self.messages.push(message.to_owned()),
        }
    }

    fn outcome(self) -> Outcome {
        let find = |parts: &[&str]| {
            self.messages.iter().find(|message| parts.iter().any(|part| message.contains(part)))
        };
        let errors = ["ERROR", "error:", "Out of memory", "Invariant check failed"];
        Outcome::Unknown(match self.is_successful {
            Some(false) => return self.failure(),
            Some(true) => match find(&UNSOUND) {
                Some(warning) => format!("CBMC found no bug, but warned: {warning}"),
                None => return Outcome::Holds,
            },
            None if let Some(error) = find(&errors) => format!("CBMC failed: {error}"),
            None => "CBMC's output ends before its verdict".to_owned(),
        })
    }

    fn failure(mut self) -> Outcome {
        let is_ours = |description: &String| description.starts_with(ASSERTION_MARK);
        if let Some(at) = self.traces.iter().position(|t| t.failure.as_ref().is_some_and(is_ours)) {
            let Trace { records, unreadable, .. } = self.traces.swap_remove(at);
            return unreadable.map_or(Outcome::Fails(records), Outcome::Unknown);
        }
        let traced = self.traces.iter().find_map(|trace| trace.failure.as_ref());
        let listed = self.failed.first().filter(|_| !self.failed.iter().any(is_ours));
        Outcome::Unknown(match traced.or(listed) {
            Some(other) => format!("CBMC failed a check that is not the program's: {other}"),
            None => "CBMC found a failure but printed no trace: run it with `--trace`".to_owned(),
        })
    }
}

impl Trace {
    /// Notes an output step, whose value CBMC wrote as `-5`, `7ul` or `TRUE`.
    fn output(&mut self, id: &str, value: &str) {
        let Some(tag) = id.strip_prefix(RECORD_MARK).filter(|_| self.failure.is_none()) else {
            return;
        };
        let number = match value {
            "TRUE" | "true" => Some(1),
            "FALSE" | "false" => Some(0),
            _ => value.trim_end_matches(['u', 'l']).parse().ok(),
        };
        match tag.parse().ok().zip(number) {
            Some((tag, value)) => self.records.push(Record { tag: Tag(tag), value }),
            None => self.unreadable = Some(format!("cannot read `{id}: {value}` in CBMC's trace")),
        }
    }

    fn fail(&mut self, description: &str) {
        self.failure.get_or_insert_with(|| description.to_owned());
    }
}
