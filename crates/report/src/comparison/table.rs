//! The comparison for people: a block of rows for each input, then footnotes and a key.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;

use crate::excerpt::printable;
use seqc_engine::Verdict;
use seqc_engine::compare::{Comparison, Ending, Results, Row};
use seqc_seqtrans::PROPERTIES;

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

/// With ANSI colours.
pub fn table(comparison: &Comparison) -> impl Display {
    fmt::from_fn(move |f| {
        let Comparison { verifier, timeout, entries } = comparison;
        let mut widths = TITLES.map(str::len);
        for row in super::all_rows(comparison).map(columns) {
            widths = std::array::from_fn(|column| widths[column].max(row[column].len()));
        }

        for (name, results) in entries {
            write!(f, "{BOLD}{}{BOLD:#}", printable(name))?;
            match results {
                Ok(results) => block(f, results, widths)?,
                Err(errors) => writeln!(
                    f,
                    "\n  {YELLOW}refused{YELLOW:#}: {}",
                    printable(&super::sentence(errors))
                )?,
            }
            writeln!(f)?;
        }
        let seconds = timeout.as_secs_f64();
        writeln!(f, "{DIM}{KEY}\nverifier {verifier}, with {seconds} s for each row{DIM:#}")
    })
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
    for row in &results.rows {
        let (style, remark) = remark(row, &mut footnotes);
        writeln!(f, "{}  {style}{}{style:#}", aligned(columns(row)), printable(&remark))?;
    }
    for (index, footnote) in footnotes.iter().enumerate() {
        writeln!(f, "  [{}] {}", index + 1, printable(footnote))?;
    }
    Ok(())
}

fn shared_flags(Results { properties, fixed, .. }: &Results) -> String {
    let names: Vec<String> = properties.iter().map(ToString::to_string).collect();
    let checked =
        match PROPERTIES.iter().all(|it| it.is_default == properties.contains(&it.property)) {
            true => String::new(),
            false => format!("--property {} ", names.join(",")),
        };
    format!("  {checked}{fixed}").trim_end().to_owned()
}

fn columns(row: &Row) -> Columns {
    let scheme = row.scheme.name.to_owned();
    let Some((bound, last)) = row.finished.last() else {
        let mut columns = TITLES.map(|_| "-".to_owned());
        columns[0] = scheme;
        return columns;
    };
    [
        scheme,
        if row.verdict() == Verdict::Bounded {
            "no bug".to_owned()
        } else {
            row.verdict().to_string()
        },
        format!("{} {}", row.scheme.bound.flag, bound),
        last.size.to_string(),
        milliseconds(last.translating),
        milliseconds(last.solving),
        milliseconds(row.total),
    ]
}

/// One unit for all times, so that a column can be compared by eye.
fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

/// How the row ended. A long reason goes to `footnotes`.
fn remark(row: &Row, footnotes: &mut IndexSet<String>) -> (Style, String) {
    let (kind, reason) = (row.scheme.bound, super::reason(row));
    let next = row.finished.last().map_or(kind.least, |&(last, _)| (kind.next)(last));
    let (style, mark) = match row.ending {
        Ending::Bug => return (RED, reason.unwrap_or_default()),
        Ending::Capped => (DIM, super::ending(row).to_owned()),
        Ending::NotApplicable(_) if row.finished.is_empty() => {
            (YELLOW, super::ending(row).to_owned())
        }
        _ => (YELLOW, format!("{} at {} {next}", super::ending(row), kind.flag)),
    };
    match reason {
        Some(reason) => (YELLOW, format!("{mark} [{}]", footnotes.insert_full(reason).0 + 1)),
        None => (style, mark),
    }
}
