//! The rules of the semantics, each on a small program in the IR's text form.

mod races;
mod sampling;
mod schedulers;
mod schedules;
mod tasks;
mod traces;
mod values;

use seqc_interp::{Budget, Exploration, Finding, Schedule, Scheduler, Trace, explore, replay};
use seqc_ir::{Program, Property, Span, Stage, text, validate};

struct Case {
    text: String,
    program: Program,
    properties: Vec<Property>,
}

fn case(text: &str) -> Case {
    let program = text::parse(text).unwrap();
    validate(&program, Stage::Prepared).unwrap();
    let properties = vec![Property::Assert, Property::Deadlock, Property::Runtime, Property::Race];
    Case { text: text.to_owned(), program, properties }
}

/// Explores all executions of a program, and compares the finding.
#[track_caller]
fn check(text: &str, expected: &str) {
    assert_eq!(case(text).finding(Scheduler::Any), expected);
}

/// As [`check`], for the body of `main`.
#[track_caller]
fn check_main(body: &str, expected: &str) {
    check(&format!("proc main() {{ {body} }}"), expected);
}

impl Case {
    fn without(mut self, property: Property) -> Case {
        self.properties.retain(|other| *other != property);
        self
    }

    fn source(&self, span: Span) -> &str {
        self.text[span.bytes()].trim().trim_end_matches(';')
    }

    fn explore(&self, scheduler: Scheduler) -> Exploration {
        let budget = Budget { max_states: 100_000, should_stop: &|| false };
        explore(&self.program, &self.properties, scheduler, budget)
    }

    /// Every bug that is found must replay, with nothing assumed.
    fn finding(&self, scheduler: Scheduler) -> String {
        match self.explore(scheduler).finding {
            Finding::Bug(schedule) => self.outcome(&schedule),
            Finding::Exhausted => "exhausted".to_owned(),
            Finding::OutOfBudget => "out of budget".to_owned(),
            Finding::Incomplete(gap) => format!("incomplete: {gap}"),
        }
    }

    fn outcome(&self, schedule: &Schedule) -> String {
        match replay(&self.program, &self.properties, schedule, &|| false) {
            Ok(Trace { failure, assumed, .. }) => {
                let assumed = assumed.iter().map(|span| format!(", given {}", self.source(*span)));
                let assumed: String = assumed.collect();
                format!("{:?}: {}{assumed}", failure.claim, self.source(failure.span))
            }
            Err(divergence) => divergence.reason,
        }
    }
}
