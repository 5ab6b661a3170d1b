//! The phrases that the text and JSON reports share.

use seqc_interp::{Blocked, Event, Failure, RaceAccess, Trace, WaitsFor};
use seqc_ir::{Claim, Span};

use super::{Finding, Proof, Report};

/// What completes "the function".
pub const OPAQUE: &str =
    "has no body: its result, and what it can write through its arguments, is arbitrary";

pub fn failure(failure: &Failure) -> String {
    match &failure.race {
        Some([_, access]) if !access.name.is_empty() => format!("data race on {}", access.name),
        _ => broken(failure.claim).to_owned(),
    }
}

/// The places that a failure involves, the main one first, each with what happens there.
pub fn culprits(trace: &Trace) -> Vec<(Span, String)> {
    let (failure, tasks) = (&trace.failure, &trace.tasks);
    let races = |it: &RaceAccess| (it.span, format!("{} {} {}", tasks[it.task], verb(it), it.name));
    let waits =
        |it: &Blocked| (it.span, format!("{} waits for {}", tasks[it.task], awaited(it, trace)));
    match &failure.race {
        Some([first, second]) => vec![races(second), races(first)],
        None if !failure.blocked.is_empty() => failure.blocked.iter().map(waits).collect(),
        None if failure.values.is_empty() => {
            vec![(failure.span, format!("in {}", tasks[failure.task]))]
        }
        None => vec![(
            failure.span,
            format!("in {}, with {}", tasks[failure.task], values(&failure.values)),
        )],
    }
}

fn verb(access: &RaceAccess) -> &'static str {
    if access.writes { "writes" } else { "reads" }
}

fn broken(claim: Claim) -> &'static str {
    match claim {
        Claim::Assertion => "assertion failed",
        Claim::Precondition => "precondition failed",
        Claim::Postcondition => "postcondition failed",
        Claim::Invariant => "invariant failed",
        Claim::NonZeroDivisor => "division by zero",
        Claim::InRange => "value out of range",
        Claim::MutexHeld => "unlock of a mutex that the task does not hold",
        Claim::ValidAccess => "access through a null, dangling or out-of-bounds pointer",
        Claim::ValidFree => "free of memory that is not allocated",
        Claim::ValidCall => "misuse of a library function",
        Claim::NoRace => "data race",
        Claim::Modelled => "something that is not modelled",
        Claim::NoDeadlock => "deadlock",
        Claim::WithinBound => "bound exceeded",
    }
}

pub fn proof(proof: Proof) -> String {
    match proof {
        Proof::NothingCanFail => {
            "the program has no statement that could fail these checks".to_owned()
        }
        Proof::NothingIsLeft => "locks and the order of posts rule out every failure".to_owned(),
        Proof::BoundsCoverAll => "the bounds that were searched leave no execution out".to_owned(),
        Proof::AllStates(states) => format!("every reachable state was searched ({states} in all)"),
    }
}

pub fn warning(Report { finding, bounds, .. }: &Report) -> Option<&'static str> {
    match finding {
        Finding::Bounded(_) if bounds.part.is_some() => {
            Some("this is only one part of the schedules, and another may have a bug")
        }
        Finding::Bounded(coverage) if coverage.misses_all_assertions => {
            Some("no assertion is reached within these bounds")
        }
        Finding::Safe(_, coverage) if coverage.misses_all_assertions => {
            Some("no assertion is reached by any execution")
        }
        _ => None,
    }
}

pub fn event(event: Event, trace: &Trace) -> String {
    match event {
        Event::Posts(task) => format!("posts {}", trace.tasks[task]),
        Event::Branch(taken) => format!("condition is {taken}"),
        Event::Locks => "locked".to_owned(),
        Event::Unlocks => "unlocked".to_owned(),
        Event::Joins(task) => format!("{} has ended", trace.tasks[task]),
        Event::Ends => "ends".to_owned(),
        Event::Blocks => "blocked".to_owned(),
        Event::Races => "is next, and races".to_owned(),
    }
}

/// What completes "the task waits for".
pub fn awaited(blocked: &Blocked, trace: &Trace) -> String {
    let mutex = |name: &str| if name.is_empty() { "a mutex" } else { name }.to_owned();
    match &blocked.waits_for {
        WaitsFor::Condition => "this condition".to_owned(),
        WaitsFor::Mutex { name, holder } if *holder == blocked.task => {
            format!("{}, which it holds itself", mutex(name))
        }
        WaitsFor::Mutex { name, holder } => {
            format!("{}, held by {}", mutex(name), trace.tasks[*holder])
        }
        WaitsFor::End(Some(task)) => format!("the end of {}", trace.tasks[*task]),
        WaitsFor::End(None) => "the end of a task that was never posted".to_owned(),
    }
}

/// `x = 1, y = 2`.
pub fn values(values: &[(String, String)]) -> String {
    let each: Vec<String> =
        values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    each.join(", ")
}

/// `1 task`, `2 tasks`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
