//! The comparison for people: a block of rows for each input, then footnotes and a key.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;

use super::measure::{Cell, Ending};
use super::{Comparison, Entry, Results};
use crate::Verdict;
use crate::excerpt::printable;
use crate::options::{Limit, flag_of, name_of};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

const TITLES: [&str; 7] = ["scheme", "result", "bound", "size", "translate", "solve", "total"];
/// The columns from this one on hold numbers.
const FIRST_NUMBER: usize = 3;
const KEY: &str = "\
bound  the least that shows the bug, or else the largest that was finished
size   statements in the sequential program; like translate and solve, at that bound
total  translating and solving at all the bounds that were tried";

type Columns = [String; TITLES.len()];

pub struct Table<'a>(pub &'a Comparison);

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Comparison { verifier, timeout, entries } = self.0;
        let mut widths = TITLES.map(str::len);
        for row in self.0.cells().map(columns) {
            widths = std::array::from_fn(|column| widths[column].max(row[column].len()));
        }

        for Entry { name, results } in entries {
            write!(f, "{BOLD}{}{BOLD:#}", printable(name))?;
            match results {
                Ok(results) => block(f, results, widths)?,
                Err(reason) => writeln!(f, "\n  {YELLOW}refused{YELLOW:#}: {}", printable(reason))?,
            }
            writeln!(f)?;
        }
        let (verifier, seconds) = (name_of(verifier), timeout.as_secs_f64());
        writeln!(f, "{DIM}{KEY}\nverifier {verifier}, with {seconds} s for each row{DIM:#}")
    }
}

fn block(f: &mut Formatter, results: &Results, widths: [usize; TITLES.len()]) -> fmt::Result {
    let aligned = |row: Columns| -> String {
        let pad = |(column, (text, width)): (usize, (String, usize))| match column {
            ..FIRST_NUMBER => format!("  {text:<width$}"),
            _ => format!("  {text:>width$}"),
        };
        row.into_iter().zip(widths).enumerate().map(pad).collect()
    };
    writeln!(f, "{DIM}{}{DIM:#}", printable(&shared_flags(results)))?;
    writeln!(f, "{DIM}{}{DIM:#}", aligned(TITLES.map(str::to_owned)))?;
    let mut footnotes = IndexSet::new();
    for cell in &results.cells {
        let (style, remark) = remark(cell, &mut footnotes);
        writeln!(f, "{}  {style}{}{style:#}", aligned(columns(cell)), printable(&remark))?;
    }
    for (index, footnote) in footnotes.iter().enumerate() {
        writeln!(f, "  [{}] {}", index + 1, printable(footnote))?;
    }
    Ok(())
}

fn shared_flags(Results { properties, fixed, .. }: &Results) -> String {
    let names: Vec<String> = properties.iter().map(name_of).collect();
    let checked = match properties[..] == crate::options::DEFAULT_PROPERTIES {
        true => String::new(),
        false => format!("--property {} ", names.join(",")),
    };
    format!("  {checked}{fixed}").trim_end().to_owned()
}

fn columns(cell: &Cell) -> Columns {
    let scheme = cell.scheme.name.to_owned();
    let Some(last) = cell.finished.last() else {
        let mut row = TITLES.map(|_| "-".to_owned());
        row[0] = scheme;
        return row;
    };
    [
        scheme,
        if cell.verdict() == Verdict::Bug { "bug" } else { "no bug" }.to_owned(),
        format!("{} {}", flag_of(cell.scheme.bound), last.bound),
        last.size.to_string(),
        milliseconds(last.translating),
        milliseconds(last.solving),
        milliseconds(cell.total),
    ]
}

/// One unit for all times, so that a column can be compared by eye.
fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

/// How the row ended. A long reason goes to `footnotes`.
fn remark<'a>(cell: &'a Cell, footnotes: &mut IndexSet<&'a str>) -> (Style, String) {
    let Cell { scheme, finished, ending, .. } = cell;
    let next = finished.last().map_or(Limit::least(scheme.bound).value, |last| last.bound + 1);
    let mark = match ending {
        Ending::Bug(failure) => return (RED, failure.clone()),
        Ending::Capped => return (DIM, ending.name().to_owned()),
        Ending::NotApplicable(_) if finished.is_empty() => ending.name().to_owned(),
        _ => format!("{} at {} {next}", ending.name(), flag_of(scheme.bound)),
    };
    match ending.reason() {
        Some(reason) => (YELLOW, format!("{mark} [{}]", footnotes.insert_full(reason).0 + 1)),
        None => (YELLOW, mark),
    }
}
