//! The phrases that the text and JSON reports share.

use std::collections::BTreeSet;

use seqc_interp::{Blocked, Event, Failure, RaceAccess, Trace, WaitsFor};
use seqc_ir::{Claim, Span};
use seqc_seqtrans::modular::{Duty, Unproved};

use super::{Finding, Proof, Report};

/// What completes "the function".
pub const OPAQUE: &str =
    "has no body: its result, and what it can write through its arguments, is arbitrary";

pub const UNPROVED: &str =
    "this need not be a bug, as a clause may be too weak; `seqc check` looks for one";
pub const CYCLE: &str = "from here on, it repeats for ever";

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
        None if failure.claim == Claim::Terminates => {
            let mut seen = BTreeSet::new();
            let entries =
                trace.steps.iter().filter(|step| step.is_in_cycle && seen.insert(step.task));
            let repeats = entries
                .map(|step| (step.span, format!("{} comes back here for ever", tasks[step.task])));
            repeats.chain(failure.blocked.iter().map(waits)).collect()
        }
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

        Claim::Terminates => "non-termination: a fair cycle repeats for ever",
        Claim::NoDeadlock => "deadlock",
        Claim::Uncut(_) => "bound exceeded",
    }
}

pub fn unproved(failed: &Unproved) -> String {
    let duty = match &failed.duty {
        Duty::Holds(Claim::Precondition) => "the precondition holds",
        Duty::Holds(Claim::Postcondition) => "the postcondition holds",
        Duty::Holds(Claim::Invariant) => "the loop invariant holds",
        Duty::Holds(Claim::NonZeroDivisor) => "the divisor is not zero",
        Duty::Holds(Claim::InRange) => "the value is in range",
        Duty::Holds(Claim::MutexHeld) => "the task holds the mutex that it unlocks",
        Duty::Holds(_) => "the assertion holds",
        Duty::HoldsInitially => "the invariant holds initially",
        Duty::KeepsInvariant => "a segment keeps the invariant",
        Duty::KeepsRely(task) => &format!("a segment keeps the rely of `{task}`"),
        Duty::Reflexive => "the rely is reflexive",
        Duty::Transitive => "the rely is transitive",
        Duty::Guarded(var) => &format!("`{var}` is used only by the holder of its mutex"),
        Duty::OneStep => "only one segment changes shared state",
        Duty::Step => "the body takes the step that is specified",
    };
    format!("cannot prove that {duty}")
}

/// The places that a failed proof involves, the clause first.
pub fn obligation(failed: &Unproved) -> Vec<(Span, String)> {
    let mut places = vec![(failed.span, "this may not hold".to_owned())];
    if let Some(segment) = &failed.segment {
        places
            .push((segment.from, format!("in the segment of `{}` that starts here", segment.task)));
        places.extend(
            (segment.to != failed.span).then(|| (segment.to, "and gets to here".to_owned())),
        );
    }
    places
}

pub fn proof(proof: Proof) -> String {
    match proof {
        Proof::NothingCanFail => {
            "the program has no statement that could fail these checks".to_owned()
        }
        Proof::NothingIsLeft => "locks and the order of posts rule out every failure".to_owned(),
        Proof::BoundsCoverAll => "the bounds that were searched leave no execution out".to_owned(),
        Proof::Modular => {
            "each task keeps the invariants and all relies, so any number of them do, with no bound"
                .to_owned()
        }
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
        Event::Buffers => "buffered".to_owned(),
        Event::Arrives => "reaches memory".to_owned(),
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
