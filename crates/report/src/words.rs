//! The phrases that the text and JSON reports share.

use std::collections::BTreeSet;

use seqc_ir::{Claim, Span};
use seqc_seqtrans::modular::{Duty, Unproved};
use seqc_trace::{Blocked, Event, Failure, RaceAccess, Trace, WaitsFor};

use indexmap::IndexSet;
use seqc_engine::{Argument, Conclusion, Context, CutSite, Evidence, Verdict, Warning};
use seqc_ir::CutKind;
use seqc_seqtrans::description_of;

pub const CYCLE: &str = "from here on, it repeats for ever";

/// What follows the verdict.
pub fn headline(report: &Conclusion) -> String {
    match (report.evidence(), report.bounds.part) {
        (Evidence::Failure(bug), _) => failure(&bug.trace.failure),
        (Evidence::Inconclusive(reason), _) => reason.clone(),
        (Evidence::Unproved(failed), _) => unproved(failed),
        _ if let Some((cut, what)) = unmodelled(report).next() => format!(
            "an execution {} at {}, where something is not modelled: {what}",
            if cut.is_certain { "is cut" } else { "may be cut" },
            report.context.place(cut.span)
        ),
        _ if report.verdict() == Verdict::Safe => "no execution has a bug".to_owned(),
        (_, None) => "no bug within the bounds".to_owned(),
        (_, Some(part)) => {
            format!("no bug within the bounds, in part {}", part.to_string().replace('/', " of "))
        }
    }
}

/// The cuts that make the verdict `unknown`, each with what is not modelled there.
fn unmodelled(report: &Conclusion) -> impl Iterator<Item = (&CutSite, &str)> {
    report.cuts().iter().filter_map(|cut| match cut.kind {
        CutKind::Unmodelled(what) if report.verdict() == Verdict::Unknown => {
            Some((cut, what.as_ref()))
        }
        _ => None,
    })
}

/// The places that the headline is about, the main one first, each with what happens there.
pub fn places(report: &Conclusion) -> Vec<(Span, String)> {
    match report.evidence() {
        Evidence::Failure(bug) => culprits(&bug.trace),
        Evidence::Unproved(failed) => obligation(failed),
        _ => unmodelled(report)
            .map(|(cut, what)| (cut.span, format!("not modelled: {what}")))
            .collect(),
    }
}

/// What to do about a verdict of `unknown`.
pub fn advice(report: &Conclusion) -> Option<String> {
    let advice = match report.evidence() {
        Evidence::Unproved(_) => "this need not be a bug, as a clause may be too weak; `seqc check` looks for one",
        _ => unmodelled(report).next().and(Some(
            "what follows the cut was not checked: replace it with a stub that seqc models, or accept that with --allow-unmodelled",
        ))?,
    };
    Some(advice.to_owned())
}

pub fn cut(context: &Context, cut: &CutSite) -> String {
    let (maybe, place) = (if cut.is_certain { "" } else { "perhaps " }, quote(context, cut.span));
    let (what, one, many) = match cut.kind {
        CutKind::Loop => ("the loop", "iteration", "iterations"),
        CutKind::Recursion => ("the recursion of", "activation", "activations"),
        CutKind::StoreBuffer => ("the store", "other that still waits", "others that still wait"),
        CutKind::Unmodelled(what) => return format!("{maybe}{place}, not modelled: {what}"),
        CutKind::Limit(what) => return format!("{maybe}{place}, at a limit: {what}"),
        _ => return format!("{place}, a run-time error: see --property runtime"),
    };
    let after = cut.bound.map(|n| format!(", after {}", counted(n as usize, one, many)));
    format!("{maybe}{what} {place}{}", after.unwrap_or_default())
}

/// Why a result without a bug says nothing of the weaker orders that the program asks for.
pub fn weak_orders(report: &Conclusion) -> Option<String> {
    let (first, others) = report.context.assumptions.weak_orders.split_first()?;
    let others =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    matches!(report.evidence(), Evidence::NoFailure(_)).then(|| format!(
        "the weak memory order of {}{others} is read as sequentially consistent, which may hide a bug; --memory-model sc accepts that",
        quote(&report.context, *first)
    ))
}

pub fn quote(context: &Context, span: Span) -> String {
    format!("`{}` at {}", context.sources.excerpt(span, 40), context.place(span))
}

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
        None if failure.claim == Claim::Keeps(seqc_ir::Property::Leak) => {
            vec![(
                failure.span,
                "allocated here, and unreachable when the process exits".to_owned(),
            )]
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
        Claim::Precondition => "precondition failed",
        Claim::Postcondition => "postcondition failed",
        Claim::Invariant => "invariant failed",
        Claim::NonZeroDivisor => "division by zero",
        Claim::InRange => "value out of range",
        Claim::MutexHeld => "unlock of a mutex that the task does not hold",
        Claim::ValidAccess => "access through a null, dangling or out-of-bounds pointer",
        Claim::ValidFree => "free of memory that is not allocated",
        Claim::ValidCall => "misuse of a library function",
        Claim::ThreadsJoined => "thread leak: a thread is never joined",
        _ => claim.property().map_or("bound exceeded", |it| description_of(it).failure),
    }
}

fn unproved(failed: &Unproved) -> String {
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
fn obligation(failed: &Unproved) -> Vec<(Span, String)> {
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

pub fn argument(argument: Argument) -> String {
    match argument {
        Argument::NothingCanFail => {
            "the program has no statement that could fail these checks".to_owned()
        }
        Argument::AllChecksRemoved => {
            "the values of variables, the locks and the order of posts rule out every failure"
                .to_owned()
        }
        Argument::Verified => "the bounds that were searched leave no execution out".to_owned(),
        Argument::ThreadModular => {
            "each task keeps the invariants and all relies, so any number of them do, with no bound"
                .to_owned()
        }
        Argument::AllStates(states) => {
            format!("every reachable state was searched ({states} in all)")
        }
    }
}

/// The runs that a report is about.
pub fn runs(report: &Conclusion) -> impl Iterator<Item = &Conclusion> {
    [report].into_iter().chain(report.also.as_deref())
}

/// Those of the first run, and then those that only a second one has.
pub fn warnings(report: &Conclusion) -> impl Iterator<Item = String> {
    IndexSet::<String>::from_iter(runs(report).flat_map(warnings_of_run)).into_iter()
}

fn warnings_of_run(report: &Conclusion) -> impl Iterator<Item = String> {
    let scope =
        if report.verdict() == Verdict::Safe { "by any execution" } else { "within these bounds" };
    report.warnings().into_iter().map(move |warning| match warning {
        Warning::OnlyOnePart => {
            "this is only one part of the schedules, and another may have a bug".to_owned()
        }
        Warning::NoAssertionReached => format!("no assertion is reached {scope}"),
        Warning::OutdatedTranslation => {
            "an earlier release made this translation, and the verdict covers only what that checked; translate the program again".to_owned()
        }
        Warning::NoAssertionSeen => "no execution was found that reaches an assertion".to_owned(),
        Warning::NoSecondTask => format!("no second thread is started {scope}"),
    })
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
        WaitsFor::Condition => match blocked.blocker {
            None => "this condition".to_owned(),
            Some(holder) if holder == blocked.task => "a lock, which it holds itself".to_owned(),
            Some(holder) => format!("a lock, held by {}", trace.tasks[holder]),
        },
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
