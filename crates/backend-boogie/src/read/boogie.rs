//! Reads the output of Boogie 3 and Boogie 2.

use seqc_ir::Outcome;

use super::model::Model;
use super::records::{Printed, failure};
use crate::commands::{BOOGIE_2_VALUES, BOOGIE_3_VALUES};
use crate::helpers::{FIRST, NEXT, RECORD, TAG, VALUE};

const SUMMARY: &str = "Boogie program verifier finished with ";
/// The entry point is the only procedure that is not inlined, so it is the one that is counted.
const VERIFIED: &str = "1 verified, 0 errors";
const BOOGIE_2_BANNER: &str = "Boogie program verifier version 2";
const BLOCKS: &str = "Execution trace:";
const PRINTS: &str = "Augmented execution trace:";

pub(super) fn is_own(line: &str) -> bool {
    line.starts_with("Boogie program verifier")
        || line.starts_with("Boogie: Error")
        || line.contains(".bpl(")
        || [BLOCKS, PRINTS].contains(&line)
}

pub(super) fn tells_of_failure(line: &str) -> bool {
    line.split_once(SUMMARY).is_some_and(|(_, summary)| summary != VERIFIED)
        || ["): Error", "Boogie: Error", BLOCKS, PRINTS].iter().any(|part| line.contains(part))
}

pub(super) fn outcome(lines: &[&str]) -> Result<Outcome, String> {
    let summaries: Vec<&str> = lines.iter().filter_map(|line| line.strip_prefix(SUMMARY)).collect();
    match summaries[..] {
        [VERIFIED] => Ok(Outcome::Holds),
        [summary] if counts_only_errors(summary) => counterexample(lines),
        [summary] => Err(format!("Boogie finished with {summary}")),
        [] => Err(super::no_verdict("Boogie", lines)),
        _ => Err("the output is that of several runs of Boogie".to_owned()),
    }
}

fn counts_only_errors(summary: &str) -> bool {
    let errors = summary.strip_prefix("0 verified, ").and_then(|rest| rest.split_once(' '));
    matches!(errors, Some((count, "error" | "errors")) if count != "0")
}

fn counterexample(lines: &[&str]) -> Result<Outcome, String> {
    if !lines.iter().any(|line| line.starts_with(BOOGIE_2_BANNER)) {
        return failure(&printed_trace(lines), BOOGIE_3_VALUES);
    }
    let trace = Model::find(lines).and_then(|model| modelled_trace(lines, &model));
    failure(&trace.unwrap_or_default(), BOOGIE_2_VALUES)
}

/// The lines after the first `heading`, up to the next counterexample.
fn section<'t>(lines: &[&'t str], heading: &str) -> impl Iterator<Item = &'t str> {
    let from_heading = lines.iter().copied().skip_while(move |&line| line != heading);
    from_heading.skip(1).take_while(|&line| line != BLOCKS)
}

/// Reads lines such as `seqc.record.int 3 (- 5)`.
fn printed_trace<'t>(lines: &[&'t str]) -> Vec<Printed<'t>> {
    let prints = section(lines, PRINTS).filter_map(|line| line.strip_prefix(RECORD));
    let printed = prints.map(|text| {
        let (kind, rest) = text.split_once(' ').unwrap_or((text, ""));
        let tag_end =
            if rest.starts_with('(') { rest.find(')').map(|at| at + 1) } else { rest.find(' ') };
        let (tag, value) = rest.split_at(tag_end.unwrap_or(rest.len()));
        Printed { kind, tag, value: value.trim_start() }
    });
    printed.collect()
}

/// Follows the model's list, by one node for each block such as `inline$seqc.record.int$3$anon0#2` that
/// the failing path enters.
fn modelled_trace<'t>(lines: &[&'t str], model: &Model<'t>) -> Option<Vec<Printed<'t>>> {
    let kinds = section(lines, BLOCKS).filter_map(|line| {
        let (kind, block) =
            line.rsplit_once("): inline$")?.1.strip_prefix(RECORD)?.split_once('$')?;
        block.contains("$anon0").then_some(kind)
    });
    let mut next = model.constants.get(FIRST).copied();
    let trace = kinds.map(|kind| {
        let node = next?;
        next = model.apply(NEXT, node);
        let (tag, value) = (model.apply(TAG, node)?, model.apply(&format!("{VALUE}{kind}"), node)?);
        Some(Printed { kind, tag, value })
    });
    trace.collect()
}
