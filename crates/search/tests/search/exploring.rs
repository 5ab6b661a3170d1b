//! What exhaustive search reports beside its finding, and when it gives up.

use std::cell::Cell;

use seqc_ir::{CutKind, Property, Spec, cancellable};
use seqc_search::{Budget, Finding, Scheduler, explore};

use crate::support::{Case, after_polls, case, check_main};

fn cuts(case: &Case) -> Vec<(&str, CutKind)> {
    let exploration = case.explore(Scheduler::Any);
    assert_eq!(exploration.finding, Finding::Exhausted);
    exploration.reached.cuts.iter().map(|cut| (case.source(cut.span), cut.kind)).collect()
}

#[test]
fn cuts_of_every_kind_are_reported_whatever_is_looked_for() {
    let mut case = case(
        r#"max_active 1;
           setup proc init() { var b: bool; havoc b; assert b, "asm"; }
           proc again() { call again(); }
           proc long() { var i: int; while true cut 5000 { i = i + 1; } }
           proc wrong() { assert false, in_range; }
           proc dead() { assume false; assert false, "unreachable"; }
           proc main() { post again(); post long(); post wrong(); post dead(); }"#,
    );
    for property in [Property::Assert, Property::Nontermination] {
        case.program.spec = Spec::of(&[property]);
        let expected = [
            (r#"assert b, "asm""#, CutKind::unmodelled("asm")),
            ("again", CutKind::Recursion),
            ("while true", CutKind::Loop),
            ("assert false, in_range", CutKind::Error),
        ];
        assert_eq!(cuts(&case), expected);
    }
}

#[test]
fn a_cut_without_a_span_is_not_lost() {
    let mut case = case(r#"proc main() { yield; assert false, "asm"; }"#);
    case.program.program.procs[0].body[1].span = None;
    assert_eq!(cuts(&case), [("yield", CutKind::unmodelled("asm"))]);
}

#[test]
fn it_says_whether_it_came_to_an_assertion_and_to_a_post() {
    let reached = |body: &str| {
        let case = case(&format!("proc p() {{ }} proc main() {{ {body} }}"));
        let reached = case.without(Property::Assert).explore(Scheduler::Any).reached;
        (reached.assertion, reached.second_task)
    };
    assert_eq!(reached("assert true; post p();"), (true, true));
    assert_eq!(reached("assert false, invariant; assume false; post p();"), (true, false));
    assert_eq!(
        reached("post p(); assert true, in_range; assume false; assert true;"),
        (false, true)
    );
}

#[test]
fn the_budget_ends_what_grows_for_ever() {
    check_main("call main();", "out of budget");
    check_main("post main();", "out of budget");
    check_main("while true { post main(); }", "out of budget");
    check_main("var i: int; while true { i = i + 1; }", "out of budget");
    check_main("var i: int; var m: [int]int; while true { i = i + 1; m[i] = 1; }", "out of budget");
}

#[test]
fn one_long_segment_can_be_stopped() {
    let mut case = case("proc main() { var i: int; i = i + 1; assert false; }");
    let body = &mut case.program.program.procs[0].body;
    body.splice(0..0, vec![body[0].clone(); 200_000]);
    let budget = Budget { max_states: usize::MAX, should_stop: &after_polls(20) };
    assert_eq!(explore(&case.program, Scheduler::Any, budget).finding, Finding::OutOfBudget);
}

/// Exact liveness would take 400 million steps, each a checkpoint.
#[test]
fn many_variables_that_are_live_together_take_linear_work() {
    let each =
        |text: &str| -> String { (0..20_000).map(|i| text.replace('#', &i.to_string())).collect() };
    let (vars, writes, reads) = (each("var x#: int;"), each("x# = #;"), each("assume x# == #;"));
    let case = case(&format!("proc main() {{ {vars} {writes} yield; {reads} assert false; }}"));
    let polls = Cell::new(0);
    let is_too_long = move || polls.replace(polls.get() + 1) > 20_000;
    let exploration = cancellable(is_too_long, || case.explore(Scheduler::Any)).unwrap();
    assert!(matches!(exploration.finding, Finding::Bug(_)));
}
