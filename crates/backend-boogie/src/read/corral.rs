//! Reads the output of Corral.

use seqc_ir::Outcome;

use super::records::{Printed, failure};
use crate::commands::CORRAL_VALUES;
use crate::helpers::{TAG, VALUE};

const NO_BUGS: &str = "Program has no bugs";
/// Lines that end in `False bug` only report progress.
const TRUE_BUG: &str = "Program has a potential bug: True bug";
const FAILING_STEP: &str = "(ASSERTION FAILS";

pub(super) fn is_own(line: &str) -> bool {
    let starts = ["Single threaded program detected", "Verifying program while tracking"];
    starts.iter().chain(&[NO_BUGS, TRUE_BUG]).any(|start| line.starts_with(start))
}

pub(super) fn tells_of_failure(line: &str) -> bool {
    [TRUE_BUG, FAILING_STEP, "): error"].iter().any(|part| line.contains(part))
}

pub(super) fn outcome(lines: &[&str]) -> Result<Outcome, String> {
    if lines.contains(&TRUE_BUG) {
        let end = lines.iter().position(|line| line.contains(FAILING_STEP));
        let end = end.ok_or("Corral's trace ends before an assertion fails")?;
        failure(&trace(&lines[..end]), CORRAL_VALUES)
    } else if lines.contains(&NO_BUGS) {
        Ok(Outcome::Holds)
    } else {
        Err(super::no_verdict("Corral", lines))
    }
}

/// Reads steps that end in `(seqc.tag = 3)`, each followed by one that ends in `(seqc.value.int = -5)`.
fn trace<'t>(lines: &[&'t str]) -> Vec<Printed<'t>> {
    let remark = |line: &&'t str| line.rsplit_once("  (")?.1.strip_suffix(')')?.split_once(" = ");
    let mut trace: Vec<Printed> = Vec::new();
    for (name, text) in lines.iter().filter_map(remark) {
        if name == TAG {
            trace.push(Printed { kind: "", tag: text, value: "" });
        } else if let Some(kind) = name.strip_prefix(VALUE) {
            let tag = trace.pop_if(|last| last.kind.is_empty()).map_or("", |last| last.tag);
            trace.push(Printed { kind, tag, value: text });
        }
    }
    trace
}
