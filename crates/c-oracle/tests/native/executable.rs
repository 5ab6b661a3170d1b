//! Puts questions to a `seqc` executable, such as an earlier release.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use seqc_ir::Property;
use serde_json::Value;

use crate::question::{Answer, Question, Step};

pub struct Executable {
    pub seqc: PathBuf,
    /// Where the program is written.
    pub file: PathBuf,
}

impl Executable {
    pub fn search(&self, question: &Question, properties: &[Property]) -> Answer {
        fs::write(&self.file, &question.text).unwrap();
        let mut seqc = Command::new(&self.seqc);
        seqc.args(["explore", "--format", "json", "--timeout", "5", "--property"]);
        let output = seqc.arg(properties.iter().join(",")).arg(&self.file).output().unwrap();
        let Ok(report) = serde_json::from_slice::<Value>(&output.stdout) else {
            return Answer::Refused(String::from_utf8_lossy(&output.stderr).into_owned());
        };
        if let Some(opaque) = items(&report["opaque"]).first() {
            return Answer::Refused(format!("`{}` has no model", text(&opaque["function"])));
        }
        match text(&report["verdict"]) {
            "bug" => {
                let property = serde_json::from_value(report["property"].clone()).unwrap();
                Answer::Bug(property, steps(items(&report["trace"])))
            }
            "unknown" => Answer::Undecided(text(&report["reason"]).to_owned()),
            _ => Answer::Exhausted(items(&report["cuts"]).iter().map(line).collect()),
        }
    }
}

fn steps(trace: &[Value]) -> Vec<Step> {
    let events = trace.iter().filter_map(|step| step["event"].as_str());
    let mut threads = vec!["main"];
    threads.extend(events.filter_map(|event| event.strip_prefix("posts ")));
    let step = |step: &Value| {
        let thread = threads.iter().position(|name| step["task"] == *name)?;
        Some(Step { thread, line: line(step), segments: 1 })
    };
    trace.iter().filter_map(step).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn line(place: &Value) -> usize {
    place["line"].as_u64().unwrap() as usize
}
