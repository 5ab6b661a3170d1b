//! Puts questions to the front end of this tree, and to its search or a scheme.

use std::collections::BTreeMap;

use seqc_frontend_c::{COptions, compile_c};
use seqc_interp::{Action, Executor, Machine, Phase, Schedule, play};
use seqc_ir::{Cut, Origin, Outcome, Prepared, Property, Source, Sources, Spec};
use seqc_search::{Budget, Finding, Scheduler, explore};
use seqc_seqtrans::{Goal, SCHEMES, Settings, Unwinding, bound, prepare, sequentialize};
use seqc_trace::{Trace, replay};

use crate::question::{Answer, MAX_STATES, Question, Step};

const BUDGET: Budget = Budget { max_states: MAX_STATES, should_stop: &|| false };

/// The bounds of the scheme.
const ROUNDS: u32 = 2;
const UNWIND: u32 = 3;

pub struct Translated {
    source: Source,
    sources: Sources,
}

impl Translated {
    /// It can then be searched for any of the `properties`.
    pub fn new(question: &Question, properties: &[Property]) -> Result<Translated, String> {
        let mut sources = Sources::default();
        let unit = seqc_c_syntax::parse("program.i", &question.text, &|_| None, &mut sources);
        let units = [unit.map_err(|error| error.message)?];
        // No native run would show a spurious event.
        let (properties, has_spurious_events) = (properties.to_vec(), false);
        let options = COptions { properties, has_spurious_events, ..COptions::default() };
        let compiled = compile_c(&units, &sources, &options);
        let source = compiled.source.ok_or_else(|| compiled.diagnostics[0].message.clone())?;
        match source.assumptions.opaque.first() {
            Some((_, function)) => Err(format!("`{function}` has no model")),
            None => Ok(Translated { source, sources }),
        }
    }

    pub fn search(&self, properties: &[Property]) -> Answer {
        let program = self.prepared(properties);
        let found = explore(&program, Scheduler::Any, BUDGET);
        match found.finding {
            Finding::Bug(schedule) => {
                let trace = replay(&program, &schedule, &|| false).unwrap();
                let property = trace.failure.claim.property().unwrap();
                Answer::Bug(property, self.steps(&program, &schedule, &trace))
            }
            Finding::Exhausted => {
                let cuts = found.reached.cuts.iter();
                Answer::Exhausted(cuts.map(|cut| self.sources.line(cut.span)).collect())
            }
            Finding::OutOfBudget => Answer::Undecided("too many states".to_owned()),
            Finding::Incomplete(gap) => Answer::Undecided(gap.reason),
        }
    }

    /// Whether the scheme `lazy` and the built-in verifier come to a native outcome, of those that the search comes
    /// to within their bounds. `None` if there is no such outcome, or no answer.
    pub fn scheme_reaches_outcome(&self, question: &Question) -> Option<bool> {
        let mut program = self.prepared(&[Property::Runtime]);
        let (depth, loops) = (Some(UNWIND), BTreeMap::new());
        bound(&mut program, &Unwinding { depth, constant_loops_in_full: true, loops }, &|_, _| {});
        let is_outcome = |cut: &Cut| question.outcome_on(self.sources.line(cut.span)).is_some();
        let cuts = explore(&program, Scheduler::Rounds(ROUNDS), BUDGET).reached.cuts;
        let outcome = cuts.into_iter().find(is_outcome)?;

        let goal = Goal::Failure { bugs: false, cuts: &|cut| cut == outcome };
        let lazy = SCHEMES.iter().find(|scheme| scheme.name == "lazy").unwrap();
        let translation = sequentialize(program, &goal, Settings::new(lazy, ROUNDS)).ok()?;
        match seqc_bmc::verify(&translation.program, 32, &|| false).unwrap().outcome {
            Outcome::Fails(_) => Some(true),
            Outcome::Holds => Some(false),
            Outcome::Unknown(_) => None,
        }
    }

    /// Those of the trace, and before them the start of each segment. A trace leaves out one that shows nothing,
    /// such as an arrival at a barrier.
    fn steps(&self, program: &Prepared, schedule: &Schedule, trace: &Trace) -> Vec<Step> {
        let (machine, mut steps, mut last) = (Machine::new(program), Vec::new(), None);
        let step =
            |thread, span, segments| Step { thread, line: self.sources.line(span), segments };
        let note_start = |run: &Executor, _: Action| {
            let (state, segment) = (&run.state, run.segment);
            let task = &state.tasks[state.current];
            // A generated procedure may serve many lines, and has the span of one.
            let is_in_source =
                task.site().is_some_and(|(it, _)| program[it].origin == Origin::Source);
            let is_first = state.phase == Phase::Segment && last.replace(segment) != Some(segment);
            if is_first && is_in_source {
                let thread = run.names.all.get_index_of(&task.path).unwrap();
                steps.push((segment, step(thread, machine.span(state, state.current), 1)));
            }
        };
        play(&machine, &schedule.segments, &|| false, note_start).unwrap();
        steps.extend(trace.steps.iter().map(|it| (it.segment, step(it.task, it.span, 0))));
        steps.sort_by_key(|(segment, _)| *segment);
        steps.into_iter().map(|(_, step)| step).collect()
    }

    fn prepared(&self, properties: &[Property]) -> Prepared {
        let Source { program, preemption, .. } = &self.source;
        prepare(program.clone(), *preemption, Spec::of(properties), &|_, _| {})
    }
}
