//! Small programs in the IR's text form, for the tests of `seqc-interp`, `seqc-search` and `seqc-trace`.

#![allow(dead_code, reason = "each crate's tests use a part of it")]

use std::cell::Cell;

use seqc_interp::Schedule;
use seqc_ir::{Prepared, Property, Span, Spec, Stage, text, validate};
use seqc_search::{Budget, Exploration, Finding, Scheduler, explore};
use seqc_trace::{Trace, replay};

pub struct Case {
    pub text: String,
    pub program: Prepared,
}

pub fn case(text: &str) -> Case {
    let program = text::parse(text).unwrap();
    validate(&program, Stage::Prepared).unwrap();
    let spec = Spec::of(&[Property::Assert, Property::Deadlock, Property::Runtime, Property::Race]);
    Case { text: text.to_owned(), program: Prepared { program, spec } }
}

/// Says to stop once it has been asked this often.
pub fn after_polls(polls: u32) -> impl Fn() -> bool {
    let asked = Cell::new(0);
    move || asked.replace(asked.get() + 1) >= polls
}

/// Explores all executions of a program, and compares the finding.
#[track_caller]
pub fn check(text: &str, expected: &str) {
    assert_eq!(case(text).finding(Scheduler::Any), expected);
}

/// As [`check`], for the body of `main`.
#[track_caller]
pub fn check_main(body: &str, expected: &str) {
    check(&format!("proc main() {{ {body} }}"), expected);
}

impl Case {
    pub fn without(mut self, property: Property) -> Case {
        self.program.spec.properties.retain(|other| *other != property);
        self
    }

    pub fn source(&self, span: Span) -> &str {
        self.text[span.bytes()].trim().trim_end_matches(';')
    }

    pub fn explore(&self, scheduler: Scheduler) -> Exploration {
        let budget = Budget { max_states: 100_000, should_stop: &|| false };
        explore(&self.program, scheduler, budget)
    }

    /// Every bug that is found must replay, with nothing assumed.
    pub fn finding(&self, scheduler: Scheduler) -> String {
        match self.explore(scheduler).finding {
            Finding::Bug(schedule) => self.outcome(&schedule),
            Finding::Exhausted => "exhausted".to_owned(),
            Finding::OutOfBudget => "out of budget".to_owned(),
            Finding::Incomplete(gap) => format!("incomplete: {gap}"),
        }
    }

    pub fn outcome(&self, schedule: &Schedule) -> String {
        match replay(&self.program, schedule, &|| false) {
            Ok(Trace { failure, assumed, .. }) => {
                let assumed = assumed.iter().map(|span| format!(", given {}", self.source(*span)));
                let assumed: String = assumed.collect();
                format!("{:?}: {}{assumed}", failure.claim, self.source(failure.span))
            }
            Err(divergence) => divergence.reason,
        }
    }
}
