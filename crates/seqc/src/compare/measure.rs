//! One scheme on one program: asks "is there a bug?" at each bound from the least, and nothing else.

use std::time::{Duration, Instant};

use seqc_ir::{Diagnostic, Outcome};
use seqc_seqtrans::{Goal, Scheme, sequentialize};

use super::entrant::Entrant;
use crate::Verdict;
use crate::observer::Clock;
use crate::options::{Limit, flag_of, name_of};
use crate::report::{Context, Finding, words};
use crate::verifier::Answer;

#[derive(Clone, Debug)]
pub struct Cell {
    pub scheme: &'static Scheme,
    /// The bounds that were answered, in order. If there is a bug, it is at the last.
    pub finished: Vec<Measurement>,
    pub ending: Ending,
    /// The time for all bounds, with an unfinished one.
    pub total: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    pub bound: u32,
    /// The statements of the sequential program.
    pub size: usize,
    pub translating: Duration,
    pub solving: Duration,
}

/// Why the bound was raised no further. The text is the reason, for people.
#[derive(Clone, Debug)]
pub enum Ending {
    Bug(String),
    Capped,
    TimedOut,
    TooLarge(String),
    /// The scheme or the verifier does not take such programs.
    NotApplicable(String),
    /// The verifier failed, or its counterexample did not replay.
    Failed(String),
}

pub fn raise(
    entrant: &Entrant,
    scheme: &'static Scheme,
    cap: u32,
    title: &str,
    clock: Clock,
) -> Cell {
    let mut cell =
        Cell { scheme, finished: Vec::new(), ending: Ending::Capped, total: Duration::ZERO };
    if let Err(refusal) = (scheme.admit)(&entrant.program) {
        cell.ending = Ending::NotApplicable(sentence(&refusal, &entrant.subject.context));
        return cell;
    }
    for bound in Limit::least(scheme.bound).value..=cap {
        let flag = flag_of(scheme.bound);
        clock.observer.progress(&format!("{title}: {} --{flag} {bound}", scheme.name));
        if let Err(ending) = cell.attempt(entrant, bound, clock) {
            cell.ending = ending;
            break;
        }
    }
    cell
}

impl Cell {
    /// Succeeds if there is no bug at this bound.
    fn attempt(&mut self, entrant: &Entrant, bound: u32, clock: Clock) -> Result<(), Ending> {
        let Entrant { subject, fixed, session, .. } = entrant;
        let because = |error: Diagnostic| sentence(&error, &subject.context);
        if clock.is_up() {
            return Err(Ending::TimedOut);
        }

        let (program, goal) = (entrant.program.clone(), Goal::Bugs(&subject.properties));
        let (translation, translating) = self.timed(|scheme| {
            sequentialize(program, scheme, bound, fixed.int_bits, &goal, entrant.tuning)
        });
        let translation = translation.map_err(because).map_err(Ending::TooLarge)?;
        let (answer, solving) = self.timed(|_| {
            session.ask(&translation.program, subject.sources(), clock.observer, &|| clock.is_up())
        });
        let measured =
            Measurement { bound, size: translation.work.statements, translating, solving };

        let records = match answer.map_err(because).map_err(Ending::NotApplicable)? {
            Answer::Stopped => return Err(Ending::TimedOut),
            Answer::TooLarge(reason) => return Err(Ending::TooLarge(reason)),
            Answer::Given { outcome, .. } => match outcome {
                Outcome::Unknown(reason) => return Err(Ending::Failed(reason)),
                Outcome::Holds => {
                    self.finished.push(measured);
                    return Ok(());
                }
                Outcome::Fails(records) => records,
            },
        };
        // A bug that is in hand is replayed even if time has just run out.
        let interrupted = || clock.observer.interrupted();
        let finding = subject.confirm(self.scheme, &translation.legend, &records, &interrupted);
        Err(match subject.context.heeding_axioms(finding, &name_of(&session.verifier)) {
            Finding::Bug(bug) => {
                self.finished.push(measured);
                let failure = &bug.trace.failure;
                let place = subject.context.place(failure.span);
                Ending::Bug(format!("{} at {place}", words::failure(failure)))
            }
            Finding::Unknown(reason) => Ending::Failed(reason),
            _ => unreachable!("a replay fails or goes astray"),
        })
    }

    fn timed<T>(&mut self, work: impl FnOnce(&Scheme) -> T) -> (T, Duration) {
        let started = Instant::now();
        let result = work(self.scheme);
        let time = started.elapsed();
        self.total += time;
        (result, time)
    }

    /// What `check` would say at the last finished bound, short of proving anything safe.
    pub fn verdict(&self) -> Verdict {
        match self.ending {
            Ending::Bug(_) => Verdict::Bug,
            _ if self.finished.is_empty() => Verdict::Unknown,
            _ => Verdict::Bounded,
        }
    }
}

impl Ending {
    pub fn name(&self) -> &'static str {
        match self {
            Ending::Bug(_) => "bug",
            Ending::Capped => "capped",
            Ending::TimedOut => "timeout",
            Ending::TooLarge(_) => "too large",
            Ending::NotApplicable(_) => "does not apply",
            Ending::Failed(_) => "failed",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Ending::Capped | Ending::TimedOut => None,
            Ending::Bug(reason)
            | Ending::TooLarge(reason)
            | Ending::NotApplicable(reason)
            | Ending::Failed(reason) => Some(reason),
        }
    }
}

/// A diagnostic on one line.
fn sentence(Diagnostic { message, labels, .. }: &Diagnostic, context: &Context) -> String {
    match labels.first() {
        Some((span, remark)) if remark.is_empty() => {
            format!("{message} ({})", context.place(*span))
        }
        Some((span, remark)) => format!("{message} ({}: {remark})", context.place(*span)),
        None => message.clone(),
    }
}
