//! The keys of a result that help to find its execution again, once its schedule no longer fits.

use std::collections::BTreeMap;

use seqc_engine::OldResult;
use seqc_ir::Property;
use seqc_trace::{Event, Stretch};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Read {
    property: Option<Property>,
    location: Option<Location>,
    trace: Vec<Step>,
}

#[derive(Deserialize)]
struct Location {
    line: usize,
    column: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    task: String,
    reads: BTreeMap<String, String>,
    writes: BTreeMap<String, String>,
    event: String,
}

/// No replay has ever needed these keys, so a user may have dropped or changed them.
pub fn read(json: &str, version: u32) -> OldResult {
    let Read { property, location, trace } = serde_json::from_str(json).unwrap_or_default();
    let steps = trace.iter().filter_map(|step| {
        Stretch::of_step(&step.task, step.reads.iter(), step.writes.iter(), event(&step.event))
    });
    let failure = property.zip(location).map(|(property, at)| (property, at.line, at.column));
    OldResult { version, trace: Stretch::joined(steps), failure }
}

/// From the words that were stored. Which other task it is about does not matter.
fn event(words: &str) -> Option<Event> {
    Some(match words {
        "locked" => Event::Locks,
        "unlocked" => Event::Unlocks,
        "ends" => Event::Ends,
        "blocked" => Event::Blocks,
        "reaches memory" => Event::Arrives,
        "is next, and races" => Event::Races,
        _ if words.starts_with("posts ") => Event::Posts(0),
        _ if words.ends_with(" has ended") => Event::Joins(0),
        _ => return None,
    })
}
