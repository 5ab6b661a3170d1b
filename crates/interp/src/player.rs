//! Runs one given execution, and trusts nothing about it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use seqc_ir::{Claim, CutKind, FileId, ProcId, Program, Property, Span, StmtKind, TaskPath};

use crate::deadlock::Deadlock;
use crate::describe::Describe;
use crate::eval::{Eval, NoValue, Unknown};
use crate::lasso::History;
use crate::machine::{Effect, Machine, Stop, Wait};
use crate::state::{Phase, State};
use crate::{Divergence, Scalar};

/// How many instructions one segment may take.
pub const MAX_STEPS: usize = 5_000_000;
/// A look for an early deadlock goes through all tasks, so with more than this many it is not taken every time.
const TASKS_PER_SEGMENT: usize = 16;

/// The source of an execution's arbitrary values, and its audience.
pub trait Script {
    /// Whether a deadlock before the last segment ends the execution.
    const STOPS_AT_FIRST_DEADLOCK: bool;

    /// Called once before `task` tries its next instruction. Gives the value that it will have, if it
    /// is a `Havoc`.
    fn prepare(&mut self, _player: &mut Player, _task: usize) -> Option<Scalar> {
        None
    }

    /// Called for each unfinished task after each segment, if lassos are sought.
    fn prepare_wait(&mut self, _player: &mut Player, _task: usize) {}

    /// The value of `unknown`, which is read for the first time.
    fn choose(&mut self, player: &Player, unknown: &Unknown) -> Scalar;

    /// Whether to choose `unknown` between segments, to tell if a task is blocked.
    fn knows(&self, player: &Player, unknown: &Unknown) -> bool;

    /// If the segment of `task` that starts is an arrival, the number of older stores.
    fn arrival(&mut self, player: &Player, task: usize) -> Option<usize>;

    /// Called just before that arrival.
    fn observe_arrival(&mut self, _player: &Player, _task: usize, _older: usize) {}

    /// Called just before the current task's next instruction takes effect.
    fn observe(&mut self, _player: &Player, _effect: &Effect) {}
}

/// How an execution failed. The player's state is the one just before.
pub enum Ending {
    Fails(Claim),
    Deadlock(Deadlock),
    /// The segments from this one on can be repeated for ever.
    Lasso(usize),
}

/// The names of the tasks, in order of posting.
#[derive(Default)]
pub struct Cast {
    pub names: IndexMap<TaskPath, String, FxBuildHasher>,
    posts: FxHashMap<String, usize>,
}

impl Cast {
    fn add(&mut self, path: TaskPath, program: &Program, proc: ProcId) {
        let name = &program[proc].name;
        let count = self.posts.entry(name.clone()).or_default();
        *count += 1;
        self.names.insert(path, format!("{name}#{count}"));
    }

    pub fn position(&self, path: &TaskPath) -> Option<usize> {
        self.names.get_index_of(path)
    }
}

impl Describe for Cast {
    fn task(&self, path: &TaskPath) -> String {
        self.names.get(path).map_or("an unknown task", String::as_str).to_owned()
    }
}

pub struct Player<'a> {
    pub machine: &'a Machine<'a>,
    should_stop: &'a dyn Fn() -> bool,
    pub state: State,
    pub cast: Cast,
    /// The position of the segment that runs, or ran last. The set-up belongs to the first.
    pub segment: usize,
    /// The undecidable conditions that were taken to hold.
    pub assumed: BTreeSet<Span>,
}

type Played = Result<Option<Ending>, Divergence>;

impl<'a> Player<'a> {
    pub fn new(machine: &'a Machine<'a>, should_stop: &'a dyn Fn() -> bool) -> Player<'a> {
        let mut cast = Cast::default();
        cast.names.insert(TaskPath::default(), machine.program[machine.program.main].name.clone());
        Player {
            machine,
            should_stop,
            state: machine.start(),
            cast,
            segment: 0,
            assumed: BTreeSet::new(),
        }
    }

    /// Runs the set-up and then a segment of each of `tasks`, up to the first failure.
    pub fn play<'t, S: Script>(
        &mut self,
        tasks: impl Iterator<Item = &'t TaskPath>,
        script: &mut S,
    ) -> Result<Ending, Divergence> {
        if let Some(ending) = self.run_until_idle(script)? {
            return Ok(ending);
        }
        let mut history = self.machine.checks(Property::Nontermination).then(History::default);
        for (segment, path) in tasks.enumerate() {
            if S::STOPS_AT_FIRST_DEADLOCK
                && segment % self.state.tasks.len().div_ceil(TASKS_PER_SEGMENT) == 0
                && let Ok(Some(deadlock)) = self.machine.deadlock(&self.state)
            {
                return Ok(Ending::Deadlock(deadlock));
            }
            self.segment = segment;
            self.resume(path)?;
            self.let_store_arrive(script)?;
            if let Some(ending) = self.run_until_idle(script)? {
                return Ok(ending);
            }
            if let Some(history) = &mut history {
                self.settle_state(script)?;
                if let Some(start) = history.close_cycle(self.machine, &self.state) {
                    return Ok(Ending::Lasso(start));
                }
            }
        }
        self.final_deadlock(script)
    }

    fn resume(&mut self, path: &TaskPath) -> Result<(), Divergence> {
        let who = match self.state.find(path) {
            Some(task) if !self.state.tasks[task].has_ended() => {
                self.state.resume(task);
                return Ok(());
            }
            Some(_) => format!("{}, which has ended", self.cast.task(path)),
            None => "a task that has not been posted".to_owned(),
        };
        Err(Divergence { reason: format!("segment {} runs {who}", self.segment + 1), span: None })
    }

    fn let_store_arrive(&mut self, script: &mut impl Script) -> Result<(), Divergence> {
        let task = self.state.current;
        let Some(older) = script.arrival(self, task) else { return Ok(()) };
        if !self.state.tasks[task].buffer.ready().any(|ready| ready == older) {
            return Err(self.diverge("has no such store that can reach memory"));
        }
        script.observe_arrival(self, task, older);
        self.machine.arrive(&mut self.state, task, older);
        Ok(())
    }

    /// Makes the state fit to be compared, and to tell who is blocked.
    fn settle_state(&mut self, script: &mut impl Script) -> Result<(), Divergence> {
        for task in self.state.unfinished().collect::<Vec<_>>() {
            script.prepare_wait(self, task);
            while let Err(NoValue::Needs(unknown)) = self.machine.wait(&self.state, task)
                && script.knows(self, &unknown)
            {
                self.choose(script, &unknown, None)?;
            }
        }
        self.machine.forget_dead_locals(&mut self.state);
        self.state.collect_garbage();
        Ok(())
    }

    fn run_until_idle(&mut self, script: &mut impl Script) -> Played {
        let mut steps = 0..MAX_STEPS;
        while self.state.phase != Phase::Idle {
            if steps.next().is_none() {
                return Err(self.diverge(&format!("reaches no switch point in {MAX_STEPS} steps")));
            }
            if (self.should_stop)() {
                return Err(Divergence { reason: "the replay was stopped".to_owned(), span: None });
            }
            if let Some(ending) = self.step(script)? {
                return Ok(Some(ending));
            }
        }
        Ok(None)
    }

    fn step(&mut self, script: &mut impl Script) -> Played {
        let (machine, task) = (self.machine, self.state.current);
        let instr = machine.next(&self.state, task);
        let recorded = script.prepare(self, task);
        let mut effect = loop {
            match machine.effect(&mut Eval::new(machine, &self.state, task)) {
                Ok(effect) => break effect,
                Err(Stop::Fails(claim)) => return Ok(Some(Ending::Fails(claim))),
                Err(Stop::NoValue(NoValue::Needs(unknown))) => {
                    self.choose(script, &unknown, instr.span)?;
                }
                Err(Stop::NoValue(NoValue::Undecidable))
                    if matches!(instr.kind(), Some(StmtKind::Assume(_) | StmtKind::Assert(..))) =>
                {
                    self.assumed.insert(self.span(task));
                    break Effect::Nothing;
                }
                Err(Stop::NoValue(reason)) => return Err(reason.at(instr.span)),
                Err(Stop::Waits(wait)) => return Err(self.blocked(&wait)),
                Err(Stop::AssumptionFails) => {
                    return Err(self.diverge("meets an assumption that does not hold"));
                }
                Err(Stop::Cut(CutKind::Unmodelled(_))) => {
                    return Err(self.diverge("meets something that is not modelled"));
                }
                Err(Stop::Cut(CutKind::Error)) => {
                    return Err(self.diverge("meets a run-time error, which is not being checked"));
                }
                Err(Stop::Cut(_)) => return Err(self.diverge("goes past the unwinding bound")),
            }
        };
        match &mut effect {
            Effect::Havoc(_, unchosen) => unchosen.recorded = recorded,
            Effect::Post(proc, ..) => {
                self.cast.add(self.state.tasks[task].next_child(), machine.program, *proc);
            }
            _ => {}
        }
        script.observe(self, &effect);
        machine.apply(&mut self.state, effect);
        Ok(None)
    }

    fn final_deadlock(&mut self, script: &mut impl Script) -> Result<Ending, Divergence> {
        for task in self.state.unfinished().collect::<Vec<_>>() {
            script.prepare(self, task);
        }
        loop {
            match self.machine.deadlock(&self.state) {
                Ok(Some(deadlock)) => return Ok(Ending::Deadlock(deadlock)),
                Ok(None) => {
                    let reason = "the execution ends without a failure".to_owned();
                    return Err(Divergence { reason, span: None });
                }
                Err((NoValue::Needs(unknown), span)) => self.choose(script, &unknown, span)?,
                Err((reason, span)) => return Err(reason.at(span)),
            }
        }
    }

    fn choose(
        &mut self,
        script: &mut impl Script,
        unknown: &Unknown,
        span: Option<Span>,
    ) -> Result<(), Divergence> {
        let value = script.choose(self, unknown);
        if !unknown.domain.contains(&value) {
            let (name, value) =
                (self.cast.unknown(unknown), self.cast.scalar(&value, &unknown.domain.ty));
            return Err(Divergence { reason: format!("`{name}` cannot be {value}"), span });
        }
        self.machine.choose(&mut self.state, &unknown.home, value);
        Ok(())
    }

    /// Where an unfinished task stands, or else the nearest place before it that has a span.
    pub fn span(&self, task: usize) -> Span {
        let mut frames = self.state.tasks[task].stack.iter().rev();
        let nearest = frames.find_map(|frame| self.machine.last_span(frame));
        nearest.unwrap_or(Span::new(FileId(0), 0..0))
    }

    fn blocked(&self, wait: &Wait) -> Divergence {
        let cause = match wait {
            Wait::Condition => "its condition does not hold".to_owned(),
            Wait::Mutex(mutex, holder) => {
                format!("{} holds `{}`", self.cast.task(holder), self.cast.location(mutex).0)
            }
            Wait::End(Some(task)) => format!("{} has not ended", self.cast.task(task)),
            Wait::End(None) => "what it joins is no task".to_owned(),
        };
        self.diverge(&format!("is blocked: {cause}"))
    }

    fn diverge(&self, what: &str) -> Divergence {
        let task = self.state.current;
        let who = self.cast.task(&self.state.tasks[task].path);
        let reason = format!("in segment {}, {who} {what}", self.segment + 1);
        Divergence { reason, span: self.machine.next(&self.state, task).span }
    }
}
