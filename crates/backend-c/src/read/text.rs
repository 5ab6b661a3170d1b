//! CBMC's plain output.

use super::{Report, Trace};

pub(super) fn read(stdout: &str) -> Option<Report> {
    let is_cbmc =
        |line: &str| line.starts_with("CBMC version ") || line.starts_with("VERIFICATION ");
    if !stdout.lines().any(is_cbmc) {
        return None;
    }
    let mut report = Report::default();
    let mut lines = stdout.lines();
    while let Some(line) = lines.next() {
        if line == "Counterexample:" || line.starts_with("Trace for ") {
            report.traces.push(Trace::default());
        } else if let Some(trace) = report.traces.last_mut()
            && !line.starts_with("VERIFICATION ")
        {
            step(trace, line, &mut lines);
        } else if let Some(description) = failed_property(line) {
            report.failed.push(description.to_owned());
        } else {
            report.note(line.trim());
        }
    }
    Some(report)
}

fn step(trace: &mut Trace, line: &str, rest: &mut std::str::Lines<'_>) {
    if let Some((id, value)) = line.strip_prefix("  OUTPUT ").and_then(|it| it.split_once(": ")) {
        // The value's bits follow it.
        trace.output(id, value.split(' ').next().unwrap_or(value));
    } else if line == "Violated property:" {
        // Its location comes first.
        rest.nth(1).into_iter().for_each(|description| trace.fail(description.trim()));
    } else if line.starts_with('↳') {
        trace.unreadable =
            Some("CBMC's trace has no records: leave out `--compact-trace`".to_owned());
    }
}

/// The description in a line such as `[f.assertion.1] line 7 seqc: assertion: FAILURE`.
fn failed_property(line: &str) -> Option<&str> {
    let (_, text) = line.strip_prefix('[')?.strip_suffix(": FAILURE")?.split_once("] ")?;
    let after_line = text.strip_prefix("line ").and_then(|text| text.split_once(' '));
    Some(after_line.map_or(text, |(_, description)| description))
}
