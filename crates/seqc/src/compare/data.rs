//! The comparison for programs: the same rows as CSV and as JSON.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::measure::{Cell, Measurement};
use super::{Comparison, Entry, Results};
use crate::options::{flag_of, name_of};

const VERSION: u32 = 1;
const COLUMNS: [&str; 15] = [
    "input",
    "scheme",
    "verifier",
    "verdict",
    "ending",
    "bound_kind",
    "bound",
    "size",
    "translate_seconds",
    "solve_seconds",
    "total_seconds",
    "properties",
    "unwind",
    "int_bits",
    "reason",
];

/// Values by the names in [`COLUMNS`].
type Fields = IndexMap<&'static str, Value>;

#[derive(Serialize)]
struct Document {
    version: u32,
    timeout_seconds: f64,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    fields: Fields,
    finished: Vec<Fields>,
}

pub fn json(comparison: &Comparison) -> String {
    let timeout_seconds = comparison.timeout.as_secs_f64();
    let document = Document { version: VERSION, timeout_seconds, rows: rows(comparison) };
    serde_json::to_string_pretty(&document).expect("all keys are strings") + "\n"
}

pub fn csv(comparison: &Comparison) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let records = rows(comparison)
        .into_iter()
        .map(|row| COLUMNS.map(|column| row.fields.get(column).map(csv_field).unwrap_or_default()));
    for record in [COLUMNS.map(str::to_owned)].into_iter().chain(records) {
        writer.write_record(record).expect("all records have the same length");
    }
    let bytes = writer.into_inner().expect("memory can be written");
    String::from_utf8(bytes).expect("all fields are text")
}

fn csv_field(value: &Value) -> String {
    match value {
        // A spreadsheet would run it as a formula, quoted or not.
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        Value::Array(words) => Vec::from_iter(words.iter().map(csv_field)).join(" "),
        other => other.to_string(),
    }
}

fn rows(comparison: &Comparison) -> Vec<Row> {
    let mut rows = Vec::new();
    for Entry { name, results } in &comparison.entries {
        match results {
            Ok(results) => {
                rows.extend(results.cells.iter().map(|cell| row(comparison, name, results, cell)));
            }
            Err(reason) => {
                let fields = [("input", &name[..]), ("ending", "refused"), ("reason", reason)];
                let fields = fields.map(|(column, text)| (column, json!(text))).into();
                rows.push(Row { fields, finished: Vec::new() });
            }
        }
    }
    rows
}

fn row(comparison: &Comparison, name: &str, results: &Results, cell: &Cell) -> Row {
    let finished: Vec<Fields> = cell.finished.iter().map(measured).collect();
    let mut fields = Fields::from([
        ("input", json!(name)),
        ("scheme", json!(cell.scheme.name)),
        ("verifier", json!(name_of(&comparison.verifier))),
        ("verdict", json!(cell.verdict().to_string())),
        ("ending", json!(cell.ending.name().replace(' ', "_"))),
        ("bound_kind", json!(flag_of(cell.scheme.bound))),
    ]);
    fields.extend(finished.last().cloned().unwrap_or_default());
    fields.extend([
        ("total_seconds", seconds(cell.total)),
        ("properties", json!(results.properties)),
        ("unwind", json!(results.fixed.unwind)),
        ("int_bits", json!(results.fixed.int_bits)),
        ("reason", json!(cell.ending.reason())),
    ]);
    fields.retain(|_, value| !value.is_null());
    Row { fields, finished }
}

fn measured(measurement: &Measurement) -> Fields {
    Fields::from([
        ("bound", json!(measurement.bound)),
        ("size", json!(measurement.size)),
        ("translate_seconds", seconds(measurement.translating)),
        ("solve_seconds", seconds(measurement.solving)),
    ])
}

fn seconds(time: Duration) -> Value {
    json!(time.as_micros() as f64 / 1e6)
}
