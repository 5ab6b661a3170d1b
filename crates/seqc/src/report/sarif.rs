//! The report in SARIF 2.1.0, for code-scanning tools.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seqc_interp::Trace;
use seqc_ir::{Location, Sources, Span};
use serde_json::{Value, json};

use super::rows::{origin, rows};
use super::{Finding, Report, Verdict, words};
use crate::Property;
use crate::options::{help_of, name_of};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report) -> String {
    let Report { context, bounds, finding, .. } = report;
    let rule = |property: &Property| json!({"id": name_of(property), "shortDescription": message(&help_of(property))});
    let notification = |level: &str, text: &str| json!({"level": level, "message": message(text)});
    let mut notifications =
        Vec::from_iter(words::warning(report).map(|text| notification("warning", text)));
    let mut results = Vec::new();
    match finding {
        Finding::Bug(bug) => results.push(result(&bug.trace, &context.sources)),
        Finding::Unknown(reason) => notifications.push(notification("error", reason)),
        Finding::Unproved(failed) => {
            let mut notification = notification("error", &words::unproved(failed));
            let places = words::obligation(failed).into_iter();
            notification["locations"] =
                places.map(|(span, remark)| location(&context.sources, span, &remark)).collect();
            notifications.push(notification);
        }
        Finding::Safe(..) | Finding::Bounded(_) => {}
    }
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
        "properties": {"verdict": report.verdict().to_string(), "bounds": bounds.to_string()},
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
        "ruleId": failure.claim.property().map(|property| name_of(&property)),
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
