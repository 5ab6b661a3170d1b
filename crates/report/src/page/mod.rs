//! The report as one page that needs no other file. Its script builds the page from the data here, as text.

use std::collections::BTreeMap;

use seqc_ir::{FileId, Sources, Span};
use seqc_trace::Trace;
use serde_json::{Value, json};

use super::rows::{extent, rows};
use super::{text, words};
use seqc_engine::{Conclusion, Evidence};

/// What `--html` writes.
pub fn write(report: &Conclusion) -> String {
    let mut data = json!({
        "verdict": report.verdict().to_string(),
        "headline": words::headline(report),
        "facts": text::facts(report),
        "warning": words::warnings(report).reduce(|first, next| format!("{first}; {next}")),
    });
    if let Evidence::Failure(bug) = report.evidence() {
        data["trace"] = trace(&bug.trace, &report.context.sources);
    }
    // Without `<`, no text can end the element that holds the data.
    let data = data.to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        data = data
    )
}

fn trace(trace: &Trace, sources: &Sources) -> Value {
    let rows = rows(trace, sources);
    let files =
        rows.iter().map(|row| row.step.span.file).map(|file @ FileId(id)| (id, sources.file(file)));
    let files: BTreeMap<u32, _> = files.collect();
    let files = files
        .into_iter()
        .map(|(id, file)| (id.to_string(), json!({"name": file.name(), "text": file.text()})));
    let steps = rows.iter().map(|row| {
        json!({
            "task": row.step.task,
            "file": row.step.span.file.0,
            "line": sources.line(row.step.span),
            "label": row.line,
            "statement": row.statement,
            "effects": row.summary(),
            "shared": Vec::from_iter(row.step.shared.iter().map(|it| json!([it.location, it.value, it.is_written]))),
            "fails": row.fails,
            "repeats": row.step.is_in_cycle,
        })
    });
    let place = |span: Span| format!("{}:{}", sources.file(span.file).name(), sources.line(span));
    let culprits = words::culprits(trace).into_iter().map(|(span, remark)| [remark, place(span)]);
    json!({
        "extent": extent(&rows),
        "tasks": trace.tasks,
        "locations": trace.locations,
        "files": serde_json::Map::from_iter(files),
        "steps": Vec::from_iter(steps),
        "culprits": Vec::from_iter(culprits),
    })
}
