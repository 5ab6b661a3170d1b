//! Finding an execution again in a program with other switch points and choices.

use fastrand::Rng;
use seqc_interp::{Scalar, Schedule, Segment};
use seqc_ir::{Property, TaskPath};
use seqc_search::{Failure, Likeness, Sketch, realign};
use seqc_trace::{Stretch, Trace, replay};

use crate::support::{Case, after_polls, case};

fn segment(task: &[u32], choices: &[(&str, i128)]) -> Segment {
    let choices = choices.iter().map(|&(name, value)| (name.to_owned(), Scalar::Number(value)));
    Segment { task: TaskPath(task.to_vec()), arrival: None, choices: choices.collect() }
}

/// The outcome of the execution of `now` that is most like a stored one, whose `assert` was of `x`.
fn realigned(now: &Case, stored: &Schedule, trace: &[Stretch]) -> Option<(Trace, Likeness)> {
    let is_at = |span| now.source(span).starts_with("assert x");
    let failure = Failure { property: Property::Assert, is_at: &is_at };
    let sketch = Sketch::of_schedule(stored, trace, Some(failure));
    let (found, likeness) = realign(&now.program, &sketch, &after_polls(20_000))?;
    Some((replay(&now.program, &found, &|| false).unwrap(), likeness))
}

fn likeness(text: &str, segments: &[Segment]) -> Option<Likeness> {
    let stored = Schedule { segments: segments.to_vec() };
    realigned(&case(text), &stored, &[]).map(|(_, likeness)| likeness)
}

/// Two tasks mix their numbers into `x`, so only one order of their 200 writes gives the value that fails.
#[test]
fn a_long_execution_is_found_whatever_switch_points_are_added() {
    let program = |added: &str, last: u32| {
        case(&format!(
            r#"named var x: u32;
               proc mix(named n: u32) {{
                 named var i: u32; i = 0;
                 while i < 100 {{ {added} yield; x = x * 31 + n; show write "x" = x; i = i + 1; }}
               }}
               proc main() {{
                 named var a, b: task; x = 0;
                 post a = mix(1); post b = mix(2); join a; join b; assert x != {last};
               }}"#
        ))
    };
    for seed in 0..4 {
        let mut order = [[0; 100], [1; 100]].concat();
        Rng::with_seed(seed).shuffle(&mut order);
        let last = order.iter().fold(0u32, |x, task| x.wrapping_mul(31).wrapping_add(task + 1));
        let posted = [0, 1].iter().chain(&order).map(|&task| segment(&[task], &[]));
        let main = || segment(&[], &[]);
        let segments = [main()].into_iter().chain(posted).chain([main(), main()]).collect();
        let stored = Schedule { segments };
        let trace = replay(&program("", last).program, &stored, &|| false).unwrap().stretches();

        for added in ["yield;", "if i % 7 == 0 { yield; yield; yield; }"] {
            let (found, likeness) = realigned(&program(added, last), &stored, &trace).unwrap();
            assert_eq!(likeness, Likeness::Same);
            assert!(found.passes(&trace));
        }
    }
}

#[test]
fn contexts_grow_and_shrink_but_keep_their_order() {
    let program = |start: &str| {
        format!(
            "var x: int; proc p() {{ {start} x = 1; yield; x = 2; }}
             proc main() {{ x = 0; post p(); yield; assert x != 1; }}"
        )
    };
    let (main, p) = (segment(&[], &[]), segment(&[0], &[]));
    let stored = [main.clone(), p.clone(), p.clone(), main.clone()];
    for start in ["", "yield;", "var i: int; i = 0; while i < 50 { yield; i = i + 1; }"] {
        assert_eq!(likeness(&program(start), &stored), Some(Likeness::Same), "{start}");
    }
    assert_eq!(likeness(&program(""), &[main, p]), None);
}

#[test]
fn stored_values_go_past_new_choices_and_to_renamed_cells() {
    let program = "proc main() {
        generated var fresh, x: int; var cells: [int]int;
        havoc fresh; havoc x; havoc cells;
        assume fresh == 1;
        assert x * x != 1522756 || cells[8] * cells[8] + cells[16] * cells[16] != 2044250;
    }";
    let stored = [("*", 1234), ("old[0]", 1009), ("old[1]", 1013)];
    assert_eq!(likeness(program, &[segment(&[], &stored)]), Some(Likeness::Same));
    assert_eq!(likeness(program, &[segment(&[], &stored[..1])]), None);
}

#[test]
fn the_stored_failure_is_preferred_to_one_on_the_way() {
    let program = |cond: &str, claim: &str| {
        format!(
            "proc main() {{ var b: bool; var x: int; havoc b; x = 0; assert {cond}{claim}; assert x == 1; }}"
        )
    };
    let stored = [segment(&[], &[])];
    assert_eq!(likeness(&program("b", ""), &stored), Some(Likeness::Same));
    assert_eq!(likeness(&program("false", ""), &stored), Some(Likeness::SameProperty));
    assert_eq!(likeness(&program("false", ", valid_call"), &stored), Some(Likeness::OnTheWay));
}
