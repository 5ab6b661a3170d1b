//! The report in SARIF 2.1.0, for code-scanning tools.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seqc_ir::{Location, Sources, Span};
use seqc_trace::Trace;
use serde_json::{Value, json};

use super::rows::{origin, rows};
use super::words;
use seqc_engine::{Conclusion, Evidence, Verdict};
use seqc_ir::Property;
use strum::EnumMessage;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// What `--format sarif` prints.
pub fn write(report: &Conclusion) -> String {
    let Conclusion { context, bounds, method, .. } = report;
    let rule = |property: &Property| {
        let description = property.get_documentation().unwrap_or_default().trim_end_matches('.');
        json!({"id": property, "shortDescription": message(description)})
    };
    let notification = |level: &str, text: &str, places: Vec<(Span, String)>| {
        let mut notification = json!({"level": level, "message": message(text)});
        if !places.is_empty() {
            notification["locations"] = places
                .iter()
                .map(|(span, remark)| location(&context.sources, *span, remark))
                .collect();
        }
        notification
    };
    let mut notifications = Vec::new();
    if report.verdict() == Verdict::Unknown {
        let text =
            Vec::from_iter([words::headline(report)].into_iter().chain(words::advice(report)));
        notifications.push(notification("error", &text.join("; "), words::places(report)));
    }
    notifications
        .extend(words::warnings(report).map(|text| notification("warning", &text, Vec::new())));
    for run in words::runs(report) {
        for cut in run.cuts() {
            let level = if cut.kind.is_unmodelled() { "warning" } else { "note" };
            let text = format!("cut: {}", words::cut(&run.context, cut));
            notifications.push(notification(level, &text, vec![(cut.span, "cut here".to_owned())]));
        }
    }
    let opaque =
        context.opaque_calls().zip(context.assumptions.opaque.iter().map(|(span, _)| span));
    for (text, &span) in
        opaque.chain(words::weak_orders(report).zip(context.assumptions.weak_orders.first()))
    {
        notifications.push(notification("note", &text, vec![(span, "assumed here".to_owned())]));
    }
    let results = match report.evidence() {
        Evidence::Failure(bug) => vec![result(&bug.trace, &context.sources)],
        _ => Vec::new(),
    };
    let run = json!({
        "tool": {"driver": {
            "name": "seqc",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Vec::from_iter(report.properties().iter().map(rule)),
        }},
        "invocations": [{
            "executionSuccessful": report.verdict() != Verdict::Unknown,
            "toolExecutionNotifications": notifications,
        }],
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"verdict": report.verdict().to_string(), "bounds": bounds.to_string(), "method": method.as_ref().map(|it| &it.name)},
    });
    format!("{:#}\n", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn result(trace: &Trace, sources: &Sources) -> Value {
    let mut flows: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
    for (order, row) in rows(trace, sources).iter().enumerate() {
        let repeats = if row.step.is_in_cycle { "for ever" } else { "" }.to_owned();
        let text =
            [repeats, row.statement.clone(), row.summary()].into_iter().filter(|it| !it.is_empty());
        let location = location(sources, row.step.span, &Vec::from_iter(text).join(": "));
        flows
            .entry(row.step.task)
            .or_default()
            .push(json!({"location": location, "executionOrder": order + 1}));
    }
    let flow = |(task, locations): (usize, Vec<Value>)| json!({"id": trace.tasks[task], "locations": locations});
    let related = words::culprits(trace).into_iter().enumerate().map(|(id, (span, remark))| {
        let mut related = location(sources, span, &remark);
        related["id"] = id.into();
        related
    });
    let (failure, text) = (&trace.failure, words::failure(&trace.failure));
    json!({
        "ruleId": failure.claim.property(),
        "level": "error",
        "message": message(&text),
        "locations": [location(sources, failure.span, &text)],
        "relatedLocations": Vec::from_iter(related),
        "codeFlows": [{"threadFlows": Vec::from_iter(flows.into_iter().map(flow))}],
    })
}

fn location(sources: &Sources, span: Span, text: &str) -> Value {
    let Location { file, line, column } = origin(sources, span);
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(file, NOT_IN_PATHS));
    // Generated code may point at line or column 0.
    let region = json!({"startLine": line.max(1), "startColumn": column.max(1)});
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}, "message": message(text)})
}

/// Braces would be placeholders, and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}
