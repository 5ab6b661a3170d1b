//! A trace's steps in the words that all reports show them in.

use std::collections::{BTreeMap, BTreeSet};

use seqc_ir::{Claim, Location, Sources, Span};
use seqc_trace::{Event, Step, Trace};

use super::words;
use crate::excerpt::printable;

const MAX_STATEMENT_CHARS: usize = 44;

pub struct Row {
    pub step: Step,
    /// The line, after as much of its file's name as tells the files apart.
    pub line: String,
    pub statement: String,
    /// `reads x = 1`, if it does.
    pub reads: Option<String>,
    /// Its writes, and its event.
    pub effects: Vec<String>,
    pub fails: bool,
}

/// Where the user wrote what is at `span`, which for generated code is where that says it came from.
pub fn origin(sources: &Sources, span: Span) -> Location<'_> {
    sources.attribution(span).unwrap_or_else(|| sources.locate(span))
}

pub fn rows(trace: &Trace, sources: &Sources) -> Vec<Row> {
    let steps = joined(&trace.steps);
    // Unlike `origin`, it counts no columns, which on a long line would be slow.
    let place = |span: Span| {
        let own = || (sources.file(span.file).name(), sources.line(span));
        sources.attribution(span).map_or_else(own, |it| (it.file, it.line))
    };
    let files = file_prefixes(steps.iter().map(|step| place(step.span).0).collect(), sources);
    let row = |step: Step| {
        // The statement and the event say all there is about a task's handle.
        let is_handle = |value: &String| matches!(step.event, Some(Event::Posts(task)) if trace.tasks[task] == *value);
        let writes = step.writes.iter().filter(|(_, value)| !is_handle(value));
        let writes = writes.map(|(name, value)| format!("{name} := {value}"));
        let effects = writes.chain(step.event.map(|event| words::event(event, trace))).collect();
        let reads =
            (!step.reads.is_empty()).then(|| format!("reads {}", words::values(&step.reads)));

        let excerpt = sources.excerpt(step.span, MAX_STATEMENT_CHARS);
        let statement =
            printable(excerpt.strip_suffix(';').filter(|it| !it.is_empty()).unwrap_or(&excerpt));
        // An end that no statement carries has the procedure's name for its span, but does not happen there.
        let (procedure, (file, line)) =
            (trace.tasks[step.task].split('#').next(), place(step.span));
        let (line, statement) = match step.event {
            Some(Event::Ends) if procedure == Some(&statement) => (String::new(), "end".to_owned()),
            _ => (format!("{}{line}", files[file]), statement),
        };
        Row { step, line, statement, reads, effects, fails: false }
    };
    let mut rows: Vec<Row> = steps.into_iter().map(row).collect();
    let ends_in_failure =
        trace.failure.blocked.is_empty() && trace.failure.claim != Claim::Terminates;
    rows.last_mut().into_iter().for_each(|last| last.fails = ends_in_failure);
    rows
}

impl Row {
    /// All that it did.
    pub fn summary(&self) -> String {
        let parts = self.reads.iter().chain(&self.effects).map(String::as_str);
        Vec::from_iter(parts.chain(self.fails.then_some("fails"))).join("; ")
    }
}

/// `9 steps, 4 context switches`.
pub fn extent(rows: &[Row]) -> String {
    let switches = rows.windows(2).filter(|pair| pair[0].step.task != pair[1].step.task).count();
    let switches = words::counted(switches, "context switch", "context switches");
    format!("{}, {switches}", words::counted(rows.len(), "step", "steps"))
}

fn file_prefixes<'a>(files: BTreeSet<&'a str>, sources: &Sources) -> BTreeMap<&'a str, String> {
    let base = |file: &'a str| file.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_input = |file: &str| sources.files().iter().any(|input| input.name() == file);
    let prefix =
        |file: &'a str| match files.iter().filter(|other| base(other) == base(file)).count() {
            _ if files.len() == 1 && is_input(file) => String::new(),
            1 => printable(base(file)) + ":",
            _ => printable(file) + ":",
        };
    files.iter().map(|&file| (file, prefix(file))).collect()
}

/// Makes one step of a statement that was interrupted, if no other task took a step meanwhile.
fn joined(steps: &[Step]) -> Vec<Step> {
    let mut steps = steps.to_vec();
    steps.dedup_by(|next, step| {
        // A line gives reads, then writes, then one event, which must be the order in which they happened.
        let is_in_order = step.event.is_none()
            && (step.writes.is_empty() || next.reads.len() + next.writes.len() == 0);
        let continues = (step.task, step.span) == (next.task, next.span)
            && step.segment != next.segment
            && step.is_in_cycle == next.is_in_cycle
            && next.event != Some(Event::Arrives)
            && is_in_order;
        if continues {
            step.reads.append(&mut next.reads);
            step.writes.append(&mut next.writes);
            step.shared.append(&mut next.shared);
            (step.segment, step.event) = (next.segment, next.event);
        }
        continues
    });
    steps
}
