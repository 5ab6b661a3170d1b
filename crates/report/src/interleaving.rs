//! A trace as a table: a step to a line, and a rule at each context switch.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use seqc_ir::Sources;
use seqc_trace::Trace;
use unicode_width::UnicodeWidthStr;

use super::rows::{Row, extent, rows};
use super::words::CYCLE;

const DIM: Style = Style::new().dimmed();
const FAILED: Style = AnsiColor::Red.on_default().bold();
const TASK_COLOURS: [AnsiColor; 5] =
    [AnsiColor::Blue, AnsiColor::Magenta, AnsiColor::Cyan, AnsiColor::Yellow, AnsiColor::Green];
/// Of a longer trace, the middle is left out.
const MAX_STEPS: usize = 2000;

pub struct Interleaving<'a> {
    pub trace: &'a Trace,
    pub sources: &'a Sources,
}

impl Display for Interleaving<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tasks, mut rows) = (&self.trace.tasks, rows(self.trace, self.sources));
        writeln!(f, "Replayed interleaving: {}\n", extent(&rows))?;

        let (gap, left_out) = (rows.len().min(MAX_STEPS / 2), rows.len().saturating_sub(MAX_STEPS));
        rows.drain(gap..gap + left_out);
        let widest = |width: &dyn Fn(&Row) -> usize| rows.iter().map(width).max().unwrap_or(0);
        let task_width = widest(&|row| tasks[row.step.task].width());
        let (line_width, statement_width) =
            (widest(&|row| row.line.width()), widest(&|row| row.statement.width()));

        for (index, row @ Row { step, line, statement, .. }) in rows.iter().enumerate() {
            let starts_cycle =
                step.is_in_cycle && (index == 0 || !rows[index - 1].step.is_in_cycle);
            if index == gap && left_out > 0 {
                writeln!(f, "  ... {left_out} more steps, which --format json lists ...")?;
            }
            if starts_cycle {
                writeln!(f, "  {FAILED}══ {CYCLE} ══{FAILED:#}")?;
            } else if index > 0 && rows[index - 1].step.task != step.task {
                writeln!(
                    f,
                    "  {DIM}{}{DIM:#}",
                    "─".repeat(task_width + line_width + statement_width + 4)
                )?;
            }
            let colour = TASK_COLOURS[step.task % TASK_COLOURS.len()].on_default().bold();
            let task = padded(&tasks[step.task], task_width);
            let rest = format!("{}  {}", padded(statement, statement_width), effects(row));
            writeln!(
                f,
                "  {colour}{task}{colour:#}  {DIM}{line:>line_width$}{DIM:#}  {}",
                rest.trim_end()
            )?;
        }
        Ok(())
    }
}

fn effects(row: &Row) -> String {
    let reads = row.reads.iter().map(|reads| format!("{DIM}{reads}{DIM:#}"));
    let fails = row.fails.then(|| format!("{FAILED}fails{FAILED:#}"));
    Vec::from_iter(reads.chain(row.effects.iter().cloned()).chain(fails)).join("; ")
}

fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width - text.width()))
}
