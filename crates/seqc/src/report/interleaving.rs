//! A trace as a table: a step to a line, and a rule at each context switch.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use seqc_interp::{Event, Step, Trace};
use seqc_ir::{FileId, Sources};
use unicode_width::UnicodeWidthStr;

use super::words;
use crate::excerpt::printable;

const DIM: Style = Style::new().dimmed();
const FAILED: Style = AnsiColor::Red.on_default().bold();
const TASK_COLOURS: [AnsiColor; 5] =
    [AnsiColor::Blue, AnsiColor::Magenta, AnsiColor::Cyan, AnsiColor::Yellow, AnsiColor::Green];
const MAX_STATEMENT_CHARS: usize = 44;
/// Of a longer trace, the middle is left out.
const MAX_STEPS: usize = 2000;

pub struct Interleaving<'a> {
    pub trace: &'a Trace,
    pub sources: &'a Sources,
}

struct Row {
    task: usize,
    line: String,
    statement: String,
    effects: Vec<String>,
}

impl Display for Interleaving<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Trace { tasks, steps, failure, .. } = self.trace;
        let steps = joined(steps);
        let switches = steps.windows(2).filter(|pair| pair[0].task != pair[1].task).count();
        writeln!(
            f,
            "Replayed interleaving: {}, {}\n",
            words::counted(steps.len(), "step", "steps"),
            words::counted(switches, "context switch", "context switches")
        )?;

        let left_out = steps.len().saturating_sub(MAX_STEPS);
        let (first, last) = steps.split_at(steps.len().min(MAX_STEPS / 2));
        let files = self.file_prefixes();
        let mut rows: Vec<Row> = first
            .iter()
            .chain(&last[left_out..])
            .map(|step| self.row(step, &files[&step.span.file]))
            .collect();
        if let Some(last) = rows.last_mut().filter(|_| failure.blocked.is_empty()) {
            last.effects.push(format!("{FAILED}fails{FAILED:#}"));
        }
        let widest = |text: &dyn Fn(&Row) -> &str| {
            rows.iter().map(|row| text(row).width()).max().unwrap_or(0)
        };
        let task_width = rows.iter().map(|row| tasks[row.task].width()).max().unwrap_or(0);
        let (line_width, statement_width) =
            (widest(&|row| &row.line), widest(&|row| &row.statement));

        for (index, row) in rows.iter().enumerate() {
            if index == first.len() && left_out > 0 {
                writeln!(f, "  ... {left_out} more steps, which --format json lists ...")?;
            } else if index > 0 && rows[index - 1].task != row.task {
                writeln!(
                    f,
                    "  {DIM}{}{DIM:#}",
                    "─".repeat(task_width + line_width + statement_width + 4)
                )?;
            }
            let colour = TASK_COLOURS[row.task % TASK_COLOURS.len()].on_default().bold();
            let (task, line) = (padded(&tasks[row.task], task_width), &row.line);
            let rest =
                format!("{}  {}", padded(&row.statement, statement_width), row.effects.join("; "));
            writeln!(
                f,
                "  {colour}{task}{colour:#}  {DIM}{line:>line_width$}{DIM:#}  {}",
                rest.trim_end()
            )?;
        }
        Ok(())
    }
}

impl Interleaving<'_> {
    /// What goes before a line number in each file of the trace: as little as tells the files apart.
    fn file_prefixes(&self) -> BTreeMap<FileId, String> {
        let files: BTreeSet<FileId> = self.trace.steps.iter().map(|step| step.span.file).collect();
        let name = |file: FileId| self.sources.file(file).name();
        let base = |file: FileId| name(file).rsplit('/').next().unwrap_or_default();
        let prefix =
            |file: FileId| match files.iter().filter(|&&other| base(other) == base(file)).count() {
                _ if files.len() == 1 => String::new(),
                1 => printable(base(file)) + ":",
                _ => printable(name(file)) + ":",
            };
        files.iter().map(|&file| (file, prefix(file))).collect()
    }

    fn row(&self, step: &Step, file: &str) -> Row {
        let mut effects = Vec::new();
        if !step.reads.is_empty() {
            effects.push(format!("{DIM}reads {}{DIM:#}", words::values(&step.reads)));
        }
        // The statement and the event say all there is about a task's handle.
        let is_handle = |value: &String| matches!(step.event, Some(Event::Posts(task)) if self.trace.tasks[task] == *value);
        let writes = step.writes.iter().filter(|(_, value)| !is_handle(value));
        effects.extend(writes.map(|(name, value)| format!("{name} := {value}")));
        effects.extend(step.event.map(|event| words::event(event, self.trace)));

        let excerpt = self.sources.excerpt(step.span, MAX_STATEMENT_CHARS);
        let statement =
            printable(excerpt.strip_suffix(';').filter(|it| !it.is_empty()).unwrap_or(&excerpt));
        // An end that no statement carries has the procedure's name for its span, but does not happen there.
        let procedure = self.trace.tasks[step.task].split('#').next();
        let (line, statement) = match step.event {
            Some(Event::Ends) if procedure == Some(&statement) => (String::new(), "end".to_owned()),
            _ => (format!("{file}{}", self.sources.line(step.span)), statement),
        };
        Row { task: step.task, line, statement, effects }
    }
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
            && is_in_order;
        if continues {
            step.reads.append(&mut next.reads);
            step.writes.append(&mut next.writes);
            (step.segment, step.event) = (next.segment, next.event);
        }
        continues
    });
    steps
}

fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width - text.width()))
}
