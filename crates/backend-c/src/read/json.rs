//! CBMC's output under `--json-ui`: an array of items.

use serde::Deserialize;
use serde_json::Value;

use super::{Report, Trace};

/// A message, a list of results, or one property's result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    message_text: String,
    result: Vec<Item>,
    description: String,
    status: String,
    trace: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Step {
    step_type: String,
    #[serde(rename = "outputID")]
    output_id: String,
    values: Vec<Datum>,
    reason: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Datum {
    data: Value,
}

pub(super) fn read(stdout: &str) -> Option<Report> {
    if !stdout.contains("\"program\"") || !stdout.contains("\"CBMC ") {
        return None;
    }
    let mut report = Report::default();
    match serde_json::from_str::<Vec<Item>>(stdout) {
        Ok(items) => items.iter().for_each(|item| add(&mut report, item)),
        Err(error) if error.is_eof() => {}
        Err(error) => report.note(&format!("JSON error: {error}")),
    }
    Some(report)
}

fn add(report: &mut Report, item: &Item) {
    report.note(item.message_text.lines().next().unwrap_or_default());
    item.result.iter().for_each(|property| add(report, property));
    if item.status == "FAILURE" {
        report.failed.push(item.description.clone());
    }
    if item.trace.is_empty() {
        return;
    }
    let mut trace = Trace::default();
    for step in &item.trace {
        match step.step_type.as_str() {
            "output" => match step.values.first().map_or(&Value::Null, |value| &value.data) {
                Value::String(text) => trace.output(&step.output_id, text),
                other => trace.output(&step.output_id, &other.to_string()),
            },
            "failure" => trace.fail(&step.reason),
            _ => {}
        }
    }
    report.traces.push(trace);
}
