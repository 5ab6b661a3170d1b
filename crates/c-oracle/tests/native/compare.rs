//! The checks on one program.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use seqc_ir::Property::{self, Assert, Deadlock, Race, Runtime};

use crate::executable::Executable;
use crate::in_process::Translated;
use crate::native::{Ending, Server};
use crate::program::Program;
use crate::question::{Answer, Question, Step};
use crate::tally::{Check, Tally};
use crate::toolchain::Preprocessed;

const RANDOM_RUNS: u32 = 5;
const SANITIZED_RUNS: u32 = 2;

/// How often a trace is followed before it counts as false, and before a freedom may excuse it.
const ATTEMPTS: u32 = 500;
const ATTEMPTS_BEFORE_EXCUSE: u32 = 6;

/// One program in so many is also checked for races, or also goes through a scheme. They are prime, so that each
/// feature has its turn.
const RACE_SHARE: u64 = 3;
const SCHEME_SHARE: u64 = 41;

/// Why the checks on a program end early.
pub enum Stop {
    /// What kind of disagreement it is, and the particulars.
    Disagrees(&'static str, String),
    /// The program shows nothing more, for this reason.
    Skips(String),
}

pub struct Comparison<'a> {
    pub program: &'a Program<'a>,
    pub preprocessed: &'a Preprocessed,
    /// Its position in the batch that the servers run.
    pub position: usize,
    pub scheduled: &'a mut Server,
    pub sanitized: &'a mut Server,
    /// What to ask instead of this tree.
    pub executable: Option<&'a Executable>,
    pub tally: &'a mut Tally,
}

/// The endings of native runs, each with what was seen on the way to it.
type Endings = BTreeMap<Ending, String>;

/// Searches a question for some properties.
type Search<'a> = Box<dyn Fn(&[Property]) -> Answer + 'a>;

impl<'a> Comparison<'a> {
    pub fn run(mut self) {
        let run = |attempt| self.scheduled.run(self.position, self.program.seed, attempt, &[]);
        let endings: Endings = (0..RANDOM_RUNS).map(run).map(|it| (it.ending, it.sights)).collect();
        let outcome = |it: &Ending| if let Ending::Outcome(it) = it { Some(*it) } else { None };
        let question =
            Question::new(self.preprocessed, endings.keys().filter_map(outcome).collect());
        let result = self.behaviour(&question, &endings);
        let result =
            result.and_then(|()| self.races(&question)).and_then(|()| self.scheme(&question));
        self.tally.add_program(self.program, &question, result);
    }

    /// Each native ending is allowed, and each bug happens natively.
    fn behaviour(&mut self, question: &Question, endings: &Endings) -> Result<(), Stop> {
        let mut properties = vec![Assert, Deadlock, Runtime];
        let search = self.searcher(question, &properties);
        let cut_lines = loop {
            match search(&properties) {
                Answer::Bug(Runtime, trace) => {
                    return self.error(&question.steps_in_program(&trace));
                }
                Answer::Bug(property, trace) => {
                    self.reproduce(property, &question.steps_in_program(&trace), endings)?;
                    properties.retain(|it| *it != property);
                }
                answer => break cut_lines(answer, question)?,
            }
        };
        let allowed: BTreeSet<_> =
            cut_lines.iter().filter_map(|it| question.outcome_on(*it)).collect();
        for (ending, sights) in endings {
            let missed = |kind| Err(Stop::Disagrees(kind, format!("{ending:x?}: {sights}")));
            match ending {
                Ending::Outcome(it) if allowed.contains(it) => {
                    self.tally.count(Check::OutcomeAllowed)
                }
                Ending::Outcome(_) => return missed("a native outcome is not allowed"),
                Ending::Deadlock if properties.contains(&Deadlock) => {
                    return missed("a deadlock is missed");
                }
                Ending::Deadlock => self.tally.count(Check::DeadlockFound),
                Ending::Crash | Ending::Race => return missed("a crash is missed"),
                Ending::Endless => return Err(Stop::Skips("a native run did not end".to_owned())),
            }
        }
        Ok(())
    }

    /// A run-time error allows any ending, but only a feature that is known to commit one may have one.
    fn error(&mut self, steps: &[Step]) -> Result<(), Stop> {
        let Some(undefined) = self.program.reason(|it| &it.undefined) else {
            return Err(Stop::Disagrees("a run-time error is false", described(steps)));
        };
        self.tally.excuse(&format!("undefined: {undefined}"));
        Ok(())
    }

    /// Follows the trace of a bug, until a native run has that bug.
    fn reproduce(
        &mut self,
        property: Property,
        steps: &[Step],
        known: &Endings,
    ) -> Result<(), Stop> {
        let (server, check, kind) = match property {
            Assert => (&mut *self.scheduled, Check::OutcomeReproduced, "an outcome is false"),
            Deadlock => (&mut *self.scheduled, Check::DeadlockReproduced, "a deadlock is false"),
            _ => (&mut *self.sanitized, Check::RaceReproduced, "a race is false"),
        };
        let has_bug = |ending| match ending {
            Ending::Outcome(_) => property == Assert && !known.contains_key(&ending),
            _ => matches!((property, ending), (Deadlock, Ending::Deadlock) | (Race, Ending::Race)),
        };
        let freedom = self.program.reason(|it| &it.freedom);
        let mut attempts = 0..if freedom.is_some() { ATTEMPTS_BEFORE_EXCUSE } else { ATTEMPTS };
        let mut run = |attempt| server.run(self.position, self.program.seed, attempt, steps);
        match (attempts.find(|&attempt| has_bug(run(attempt).ending)), freedom) {
            (Some(attempt), _) => self.tally.count_reproduction(check, attempt),
            (None, Some(freedom)) => self.tally.excuse(&format!("freedom: {freedom}")),
            (None, None) => {
                let (trace, run) = (described(steps), run(0));
                let particulars = format!("{trace}\nNatively, {:x?}: {}", run.ending, run.sights);
                return Err(Stop::Disagrees(kind, particulars));
            }
        }
        Ok(())
    }

    /// seqc finds a race if and only if ThreadSanitizer does.
    fn races(&mut self, question: &Question) -> Result<(), Stop> {
        let seed = self.program.seed;
        if !seed.is_multiple_of(RACE_SHARE) || self.program.reason(|it| &it.unsanitized).is_some() {
            return Ok(());
        }
        let mut runs =
            (0..SANITIZED_RUNS).map(|it| self.sanitized.run(self.position, seed, it, &[]));
        let reported = runs.find(|run| run.ending == Ending::Race);
        match (self.searcher(question, &[Race, Runtime])(&[Race, Runtime]), reported) {
            (Answer::Bug(Race, _), Some(_)) => self.tally.count(Check::RaceFound),
            (Answer::Bug(Race, trace), None) => {
                self.reproduce(Race, &question.steps_in_program(&trace), &Endings::new())?;
            }
            // `behaviour` has judged that error.
            (Answer::Bug(..), _) => {}
            (answer, reported) => {
                cut_lines(answer, question)?;
                if let Some(run) = reported {
                    return Err(Stop::Disagrees("a race is missed", run.sights));
                }
                self.tally.count(Check::NoRace);
            }
        }
        Ok(())
    }

    fn scheme(&mut self, question: &Question) -> Result<(), Stop> {
        let is_due = self.program.seed.is_multiple_of(SCHEME_SHARE) && self.executable.is_none();
        if !is_due || self.program.reason(|it| &it.undefined).is_some() {
            return Ok(());
        }
        let translated = Translated::new(question, &[Runtime]).map_err(Stop::Skips)?;
        match translated.scheme_reaches_outcome(question) {
            Some(true) => self.tally.count(Check::OutcomeOfScheme),
            Some(false) => {
                return Err(Stop::Disagrees("a scheme misses an outcome", String::new()));
            }
            None => {}
        }
        Ok(())
    }

    /// It takes any of the `properties`.
    fn searcher<'q>(&self, question: &'q Question, properties: &[Property]) -> Search<'q>
    where
        'a: 'q,
    {
        if let Some(executable) = self.executable {
            return Box::new(|properties| executable.search(question, properties));
        }
        let translated = Translated::new(question, properties);
        Box::new(move |properties| match &translated {
            Ok(translated) => translated.search(properties),
            Err(error) => Answer::Refused(error.clone()),
        })
    }
}

/// Of an answer that is no bug, if it has followed each execution to its end.
fn cut_lines(answer: Answer, question: &Question) -> Result<BTreeSet<usize>, Stop> {
    match answer {
        Answer::Exhausted(lines) if lines.iter().all(|it| question.outcome_on(*it).is_some()) => {
            Ok(lines)
        }
        Answer::Exhausted(_) => Err(Stop::Skips("cut".to_owned())),
        Answer::Undecided(reason) => Err(Stop::Skips(format!("undecided: {reason}"))),
        Answer::Refused(error) => Err(Stop::Skips(format!("refused: {error}"))),
        Answer::Bug(..) => unreachable!("a bug is judged by the caller"),
    }
}

fn described(steps: &[Step]) -> String {
    let step = |step: &Step| format!("{}:{}", step.thread, step.line);
    format!("seqc's trace, as thread:line, is {}", steps.iter().map(step).join(" "))
}
