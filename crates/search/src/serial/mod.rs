//! One depth-first run of a program that synchronises only by its structure. If it reads no input and has no race, it
//! stands for all executions. Unlike a translation, which watches one access, it compares all, in about linear time.

mod bags;
mod shadow;

use std::ops::RangeInclusive;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use seqc_interp::{Effect, Machine, NoValue, Op, Phase, Scalar, State, Stop, Unknown, Value};
use seqc_ir::{Access, Cut, Prepared, Scope, Stmt, StmtKind, TaskPath};

use self::bags::{Bags, TaskId};
use self::shadow::Shadow;
use crate::Reached;

const STEPS_BETWEEN_POLLS: u64 = 256;
/// With these, the program's own memory and the shadow each stay within about a quarter of the budget.
const BYTES_PER_STEP: u64 = 32;
const BYTES_PER_CELL: u64 = 1024;
/// From a model's choice to pass a limit to the cut.
const STEPS_TO_LIMIT: usize = 16;
/// More runs than this are a search, and a verifier is better at that.
const MAX_FORKS: usize = 255;
const MAX_VALUES: i128 = 64;

/// What comes of the run.
#[derive(Debug, PartialEq, Eq)]
pub enum SerialRun {
    /// No execution fails, short of the limits of models that it has come to.
    Clear(Reached),
    /// It fails by itself.
    Fails,
    /// An access may race with an earlier one, which had so many before it.
    MayRace(u64),
    /// What it does depends on an arbitrary value.
    NeedsInput,
    /// It is cut or blocked, or has taken too much.
    Undecided,
}

/// Runs each task to its end at its post. The scheme `depth-first` must admit the program, which must have no monitor.
pub fn run_serially(
    program: &Prepared,
    memory_bytes: u64,
    should_stop: &dyn Fn() -> bool,
) -> SerialRun {
    let machine = Machine::new(program);
    let mut run = Run::new(&machine);
    for step in 0..memory_bytes / BYTES_PER_STEP {
        if step % STEPS_BETWEEN_POLLS == 0
            && (should_stop() || run.size() as u64 > memory_bytes / BYTES_PER_CELL)
        {
            break;
        }
        if let Err(outcome) = run.step() {
            return outcome;
        }
    }
    SerialRun::Undecided
}

struct Run<'a> {
    machine: &'a Machine<'a>,
    state: State,
    /// The positions of the running task's ancestors, each with whether its child is a future.
    parents: Vec<(usize, bool)>,
    futures: FxHashMap<TaskPath, TaskId>,
    bags: Bags,
    shadow: Shadow,
    /// How many have been made.
    accesses: u64,
    reached: Reached,
    /// Where further runs start, with their `bags` and `accesses`.
    forks: Vec<(State, Rc<Bags>, u64)>,
    forks_left: usize,
}

impl<'a> Run<'a> {
    fn new(machine: &'a Machine<'a>) -> Run<'a> {
        Run {
            machine,
            state: machine.start(),
            parents: Vec::new(),
            futures: FxHashMap::default(),
            bags: Bags::new(),
            shadow: Shadow::default(),
            accesses: 0,
            reached: Reached::default(),
            forks: Vec::new(),
            forks_left: MAX_FORKS,
        }
    }

    /// Roughly, in cells. A task's path is as long as it has ancestors.
    fn size(&self) -> usize {
        let (tasks, current) = (&self.state.tasks, self.state.current);
        self.shadow.size + tasks.len() * (1 + self.parents.len() / 256) + tasks[current].depth()
    }

    fn step(&mut self) -> Result<(), SerialRun> {
        let (machine, task) = (self.machine, self.state.current);
        if self.state.tasks[task].has_ended() {
            return self.return_to_parent();
        } else if self.state.phase == Phase::Idle {
            self.state.resume(task);
        }
        let instr = machine.next(&self.state, task);
        let effect = match (instr.op, instr.kind()) {
            (Op::Arrive(_), _) => Ok(Effect::Nothing),
            (_, Some(StmtKind::Access(access))) => {
                Ok(self.compare(access).map(|()| Effect::Nothing)?)
            }
            _ => machine.effect(&self.state, task),
        };
        self.reached.note(machine, &self.state, &effect);
        match effect {
            Ok(effect) => self.apply(instr.stmt(), effect),
            Err(Stop::Fails(_)) => return Err(SerialRun::Fails),
            Err(Stop::NoValue(NoValue::Needs(unknown))) => self.choose(&unknown)?,
            Err(Stop::NoValue(_)) => return Err(SerialRun::NeedsInput),
            // So a process exits. All other tasks have run.
            Err(Stop::AssumptionFails) if self.parents.is_empty() => self.end()?,
            Err(_) => return Err(SerialRun::Undecided),
        }
        Ok(())
    }

    /// Goes on from the latest fork, if one is left.
    fn end(&mut self) -> Result<(), SerialRun> {
        let Some((state, bags, accesses)) = self.forks.pop() else {
            return Err(SerialRun::Clear(self.reached.clone()));
        };
        (self.state, self.bags, self.accesses) = (state, Rc::unwrap_or_clone(bags), accesses);
        self.shadow = Shadow::default();
        Ok(())
    }

    fn compare(&mut self, access: &Access) -> Result<(), SerialRun> {
        let made = self.machine.footprint(&self.state, self.state.current, access);
        if let Some(footprint) = made.map_err(|_| SerialRun::NeedsInput)? {
            if let Some(rival) = self.shadow.rival(&footprint, &mut self.bags) {
                return Err(SerialRun::MayRace(rival));
            }
            // What the first task does comes before all that runs later.
            if !self.parents.is_empty() {
                self.shadow.record(&footprint, self.accesses, &mut self.bags);
            }
        }
        self.accesses += 1;
        Ok(())
    }

    fn apply(&mut self, stmt: Option<&Stmt>, effect: Effect) {
        let (task, mut child) = (self.state.current, None);
        let finishes = self.machine.program.structure.finishes.as_ref();
        match (stmt.map(|it| &it.kind), &effect) {
            _ if finishes.zip(stmt).and_then(|(it, stmt)| it.is_opened_by(stmt)) == Some(true) => {
                self.bags.open_finish()
            }
            (Some(StmtKind::Await(..)), _) => {
                self.bags.close_finish();
                if self.bags.are_all_serial() {
                    self.shadow = Shadow::default();
                }
            }
            (_, Effect::Join(future)) => self.bags.join(self.futures[future]),
            (_, Effect::Post(_, _, handle)) => {
                let (path, id) = (self.state.tasks[task].next_child(), self.bags.start_task());
                self.futures.extend(handle.as_ref().map(|_| (path.clone(), id)));
                self.parents.push((task, handle.is_some()));
                child = Some(path);
            }
            _ => {}
        }
        self.machine.apply(&mut self.state, effect);
        if let Some(child) = child.and_then(|path| self.state.find(&path)) {
            self.state.resume(child);
        }
    }

    fn return_to_parent(&mut self) -> Result<(), SerialRun> {
        let Some((parent, is_future)) = self.parents.pop() else { return self.end() };
        self.bags.end_task(is_future);
        if !is_future {
            self.state.tasks.remove(self.state.current);
        }
        self.state.resume(parent);
        Ok(())
    }

    /// Goes on with the least value. The other of two may be a model's way to pass a limit. Else each gets a run of its own,
    /// as do the errors with which a file may fail to open.
    fn choose(&mut self, choice: &Unknown) -> Result<(), SerialRun> {
        let is_few = |it: &RangeInclusive<i128>| it.end().saturating_sub(*it.start()) < MAX_VALUES;
        let values = choice.domain.range.clone().filter(is_few).ok_or(SerialRun::NeedsInput)?;
        let with = |value| {
            let mut state = self.state.clone();
            self.machine.replace(&mut state, &choice.home, Value::Scalar(Scalar::Number(value)));
            state
        };
        let mut others = Vec::from_iter(values.rev().map(with));
        self.state = others.pop().ok_or(SerialRun::Undecided)?;
        if let [other] = &others[..]
            && let Some(limit) = self.limit_ahead(other.clone())
        {
            self.reached.cuts.insert(limit);
        } else if self.bags.are_all_serial() && others.len() <= self.forks_left {
            self.forks_left -= others.len();
            let bags = Rc::new(self.bags.clone());
            self.forks.extend(others.into_iter().map(|it| (it, bags.clone(), self.accesses)));
        } else {
            return Err(SerialRun::NeedsInput);
        }
        Ok(())
    }

    fn limit_ahead(&self, mut state: State) -> Option<Cut> {
        let (machine, task) = (self.machine, state.current);
        for _ in 0..STEPS_TO_LIMIT {
            if state.tasks[task].has_ended() {
                break;
            } else if state.phase == Phase::Idle {
                state.resume(task);
            }
            match machine.effect(&state, task) {
                Err(Stop::Cut(kind)) if kind.as_limit().is_some() => {
                    return Some(Cut { span: machine.span(&state, task), kind });
                }
                Ok(Effect::Write(to, _)) if to.var.scope() != Scope::Local => break,
                Ok(effect @ (Effect::Nothing | Effect::Jump(_) | Effect::Write(..))) => {
                    machine.apply(&mut state, effect)
                }
                _ => break,
            }
        }
        None
    }
}
