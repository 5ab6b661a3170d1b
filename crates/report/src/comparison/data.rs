//! The comparison for programs: the same rows as CSV and as JSON.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use seqc_engine::compare::{self, Comparison, Cost, Results};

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
    rows: Vec<Record>,
}

#[derive(Serialize)]
struct Record {
    #[serde(flatten)]
    fields: Fields,
    finished: Vec<Fields>,
}

/// What `--format json` prints.
pub fn json(comparison: &Comparison) -> String {
    let timeout_seconds = comparison.timeout.as_secs_f64();
    let document = Document { version: VERSION, timeout_seconds, rows: rows(comparison) };
    serde_json::to_string_pretty(&document).expect("all keys are strings") + "\n"
}

/// A header, and a record for each input and scheme.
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

fn rows(comparison: &Comparison) -> Vec<Record> {
    let mut rows = Vec::new();
    for (name, results) in &comparison.entries {
        match results {
            Ok(results) => {
                rows.extend(results.rows.iter().map(|row| record(comparison, name, results, row)));
            }
            Err(errors) => {
                let reason = &super::sentence(errors);
                let fields = [("input", &name[..]), ("ending", "refused"), ("reason", reason)];
                let fields = fields.map(|(column, text)| (column, json!(text))).into();
                rows.push(Record { fields, finished: Vec::new() });
            }
        }
    }
    rows
}

fn record(comparison: &Comparison, name: &str, results: &Results, row: &compare::Row) -> Record {
    let finished: Vec<Fields> = row.finished.iter().map(measured).collect();
    let mut fields = Fields::from([
        ("input", json!(name)),
        ("scheme", json!(row.scheme.name)),
        ("verifier", json!(comparison.verifier.to_string())),
        ("verdict", json!(row.verdict().to_string())),
        ("ending", json!(super::ending(row).replace(' ', "_"))),
        ("bound_kind", json!(row.scheme.bound.flag)),
    ]);
    fields.extend(finished.last().cloned().unwrap_or_default());
    fields.extend([
        ("total_seconds", seconds(row.total)),
        ("properties", json!(results.properties)),
        ("unwind", json!(results.fixed.unwind)),
        ("int_bits", json!(results.fixed.int_bits)),
        ("reason", json!(super::reason(row))),
    ]);
    fields.retain(|_, value| !value.is_null());
    Record { fields, finished }
}

fn measured((bound, cost): &(u32, Cost)) -> Fields {
    Fields::from([
        ("bound", json!(bound)),
        ("size", json!(cost.size)),
        ("translate_seconds", seconds(cost.translating)),
        ("solve_seconds", seconds(cost.solving)),
    ])
}

fn seconds(time: Duration) -> Value {
    json!(time.as_micros() as f64 / 1e6)
}
