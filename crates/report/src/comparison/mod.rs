//! A comparison of schemes as a table, as data, and as a plot.

mod data;
#[cfg(feature = "plot")]
mod plot;
mod table;

use seqc_engine::compare::{Comparison, Ending, Results, Row};
use seqc_engine::{Diagnostics, Evidence, Verdict};

pub use self::data::{csv, json};
#[cfg(feature = "plot")]
pub use self::plot::svg;
pub use self::table::table;
use crate::words;

fn compiled(comparison: &Comparison) -> impl Iterator<Item = (&str, &Results)> {
    comparison.entries.iter().filter_map(|(name, results)| Some((&**name, results.as_ref().ok()?)))
}

fn all_rows(comparison: &Comparison) -> impl Iterator<Item = &Row> {
    compiled(comparison).flat_map(|(_, results)| &results.rows)
}

fn ending(row: &Row) -> &'static str {
    match row.ending {
        Ending::Bug => "bug",
        Ending::Capped => "capped",
        Ending::TimedOut => "timeout",
        Ending::TooLarge(_) => "too large",
        Ending::NotApplicable(_) => "does not apply",
        Ending::Failed(_) => "failed",
    }
}

/// The failure, or what stands in the way of an answer.
fn reason(row: &Row) -> Option<String> {
    match (&row.ending, &row.conclusion) {
        (_, Some(it)) if let Evidence::Failure(bug) = it.evidence() => {
            let failure = &bug.trace.failure;
            Some(format!("{} at {}", words::failure(failure), it.context.place(failure.span)))
        }
        (Ending::Failed(reason), _) => Some(reason.clone()),
        (_, Some(it)) if it.verdict() == Verdict::Unknown => Some(words::headline(it)),
        (Ending::TooLarge(errors) | Ending::NotApplicable(errors), _) => Some(sentence(errors)),
        _ => None,
    }
}

/// The first error, on one line.
fn sentence(Diagnostics { sources, items, .. }: &Diagnostics) -> String {
    let Some(error) = items.iter().min_by_key(|it| it.severity != seqc_ir::Severity::Error) else {
        return String::new();
    };
    let Some((span, remark)) = error.labels.first() else { return error.message.clone() };
    let remark = if remark.is_empty() { String::new() } else { format!(": {remark}") };
    format!(
        "{} ({}:{}{remark})",
        error.message,
        sources.file(span.file).name(),
        sources.line(*span)
    )
}
