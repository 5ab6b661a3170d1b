//! What each instruction does, and where segments end.
//!
//! A step has two halves. [`Machine::effect`] only looks, so it can stop to ask for an arbitrary value and
//! be tried again. [`Machine::apply`] only changes the state, and cannot fail.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use seqc_ir::{
    Claim, Expr, Origin, ProcId, Program, Property, Span, Stmt, StmtKind, TaskPath, Type, Var,
};

use crate::Scalar;
use crate::code::{Instr, Op, Routine, flatten, number_slots};
use crate::eval::{Eval, Home, NoValue};
use crate::state::{Frame, Phase, State, Task};
use crate::value::{ArbitraryMaps, Location, Unchosen, Value};

/// A program, ready to run.
pub struct Machine<'p> {
    pub program: &'p Program,
    properties: &'p [Property],
    routines: Vec<Routine<'p>>,
    globals: FxHashMap<&'p Var, usize>,
}

/// What an instruction does, with its operands evaluated.
pub enum Effect {
    Nothing,
    Jump(usize),
    Write(Location, Value),
    Havoc(Var, Unchosen),
    SetCounter(usize, i128),
    /// Counts one more activation of the running procedure.
    Activate,
    Call(ProcId, Vec<Value>),
    Return,
    Post(ProcId, Vec<Value>, Option<Var>),
    Lock(Location),
    Unlock(Location),
    Join(TaskPath),
}

/// Why an instruction cannot run.
pub enum Stop {
    NoValue(NoValue),
    Waits(Wait),
    AssumptionFails,
    /// A loop or a procedure would pass its bound.
    PastBound,
    /// A run-time error that is not looked for.
    UncheckedError,
    Fails(Claim),
}

/// What a task waits for.
#[derive(Clone)]
pub enum Wait {
    Condition,
    Mutex(Location, TaskPath),
    End(Option<TaskPath>),
}

impl From<NoValue> for Stop {
    fn from(reason: NoValue) -> Stop {
        Stop::NoValue(reason)
    }
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, properties: &'p [Property]) -> Machine<'p> {
        let routines = program.procs.iter().map(flatten).collect();
        Machine { program, properties, routines, globals: number_slots(program.globals.iter()) }
    }

    pub fn checks(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// The state before the set-up.
    pub fn start(&self) -> State {
        let mut state = State {
            globals: self.program.globals.iter().map(|var| Value::zero(var.ty())).collect(),
            arbitrary: ArbitraryMaps::default(),
            tasks: Vec::new(),
            current: 0,
            phase: Phase::SetUp,
        };
        let stack = vec![self.frame(self.program.main, Vec::new(), false)];
        state.add(Task { path: TaskPath::default(), stack, posted: 0, active: BTreeMap::new() });
        match self.program.setup {
            Some(setup) => state.task_mut(0).stack.push(self.frame(setup, Vec::new(), false)),
            None => self.start_monitor(&mut state),
        }
        state
    }

    /// The instruction that an unfinished task runs next.
    pub fn next(&self, state: &State, task: usize) -> &Instr<'p> {
        self.instr(state.tasks[task].frame())
    }

    /// The span of a frame's next instruction, or else of the nearest one above it that has any.
    pub fn last_span(&self, frame: &Frame) -> Option<Span> {
        self.routines[frame.proc.0].instrs[..=frame.pc].iter().rev().find_map(|instr| instr.span)
    }

    /// What `var` holds for `task`, or `None` if it is a quantified variable.
    pub fn get<'s>(&self, state: &'s State, task: usize, var: &Var) -> Option<&'s Value> {
        if var.is_global() {
            return Some(&state.globals[self.globals[var]]);
        }
        let frame = state.tasks[task].frame();
        Some(&frame.slots[*self.routines[frame.proc.0].slots.get(var)?])
    }

    /// Settles an arbitrary value.
    pub fn choose(&self, state: &mut State, home: &Home, value: Scalar) {
        match home {
            Home::Var { task, var } => *self.get_mut(state, *task, var) = Value::Scalar(value),
            Home::Cell(cell) => state.arbitrary.set(cell, Value::Scalar(value)),
        }
    }

    /// What the next instruction of the evaluator's task would do.
    pub fn effect(&self, eval: &mut Eval) -> Result<Effect, Stop> {
        let task = &eval.state.tasks[eval.task];
        let frame = task.frame();
        Ok(match self.instr(frame).op {
            Op::Enter => match self.activation_limit(frame.proc) {
                None => Effect::Nothing,
                Some(limit) if *task.active.get(&frame.proc).unwrap_or(&0) < limit => {
                    Effect::Activate
                }
                Some(_) => return Err(Stop::PastBound),
            },
            Op::Simple(stmt) => match self.statement(eval, stmt) {
                Err(Stop::Waits(_)) if self.is_atomic(frame) => return Err(Stop::AssumptionFails),
                effect => effect?,
            },
            Op::Branch { cond, .. } if eval.holds(cond)? => Effect::Nothing,
            Op::Branch { otherwise: target, .. } | Op::Jump(target) => Effect::Jump(target),
            Op::Reset { counter } => Effect::SetCounter(counter, 0),
            Op::Count { counter, limit } => match frame.slots[counter] {
                Value::Scalar(Scalar::Number(runs)) if runs < limit.into() => {
                    Effect::SetCounter(counter, runs + 1)
                }
                _ => return Err(Stop::PastBound),
            },
            Op::Receive(_) => Effect::Nothing,
            Op::Return => Effect::Return,
        })
    }

    fn statement(&self, eval: &mut Eval, stmt: &Stmt) -> Result<Effect, Stop> {
        use StmtKind::*;
        match &stmt.kind {
            Assign(place, value) => Ok(Effect::Write(eval.locate(place)?, eval.value(value)?)),
            Havoc(var, range) => {
                Ok(Effect::Havoc(var.clone(), Unchosen { range: *range, recorded: None }))
            }
            Assume(cond) => require(eval.holds(cond)?, Stop::AssumptionFails),
            Assert(cond, claim) => self.assertion(eval, cond, *claim),
            Call { proc, args, .. } => Ok(Effect::Call(*proc, eval.values(args)?)),
            Post { proc, args, handle } => {
                Ok(Effect::Post(*proc, eval.values(args)?, handle.clone()))
            }
            Yield | Record(..) | Access(_) | Show(_) => Ok(Effect::Nothing),
            Await(cond) => require(eval.holds(cond)?, Stop::Waits(Wait::Condition)),
            Lock(place) => {
                let mutex = eval.locate(place)?;
                match eval.holder(&mutex)? {
                    None => Ok(Effect::Lock(mutex)),
                    Some(holder) => Err(Stop::Waits(Wait::Mutex(mutex, holder))),
                }
            }
            Unlock(place) => {
                let mutex = eval.locate(place)?;
                let is_held = Scalar::Task(eval.holder(&mutex)?) == eval.own_task();
                if is_held { Ok(Effect::Unlock(mutex)) } else { Err(self.breach(Claim::MutexHeld)) }
            }
            Join(task) => {
                let state = eval.state;
                let has_ended = |path| state.find(path).is_some_and(|t| state.tasks[t].has_ended());
                match &eval.scalar(task)? {
                    Scalar::Task(Some(path)) if has_ended(path) => Ok(Effect::Join(path.clone())),
                    Scalar::Task(path) => Err(Stop::Waits(Wait::End(path.clone()))),
                    Scalar::Number(_) => unreachable!("one joins a task"),
                }
            }
            If(..) | Loop(_) | Label(_) | Goto(_) | Return | Atomic(_) => {
                unreachable!("control flow is flattened")
            }
        }
    }

    /// Whether an `Assert` of this claim is passed without a look at its condition.
    pub fn skips(&self, claim: Claim) -> bool {
        claim.property().is_some_and(|it| it != Property::Runtime && !self.checks(it))
    }

    fn assertion(&self, eval: &mut Eval, cond: &Expr, claim: Claim) -> Result<Effect, Stop> {
        require(self.skips(claim) || eval.holds(cond)?, self.breach(claim))
    }

    fn breach(&self, claim: Claim) -> Stop {
        match claim.property() {
            Some(property) if self.checks(property) => Stop::Fails(claim),
            Some(_) => Stop::UncheckedError,
            None => Stop::PastBound,
        }
    }

    /// Runs the current task's next instruction, and ends the segment if a switch point follows.
    pub fn apply(&self, state: &mut State, effect: Effect) {
        let current = state.current;
        let task = state.task_mut(current);
        let atomic = self.is_atomic(task.frame());
        task.frame_mut().pc += 1;
        match effect {
            Effect::Nothing | Effect::Join(_) => {}
            Effect::Jump(target) => task.frame_mut().pc = target,
            Effect::SetCounter(slot, runs) => task.frame_mut().slots[slot] = Value::number(runs),
            Effect::Activate => *task.active.entry(task.frame().proc).or_default() += 1,
            Effect::Write(location, value) => self.write(state, &location, value),
            Effect::Havoc(var, unchosen) => {
                *self.get_mut(state, current, &var) = match var.ty() {
                    Type::Map(..) => state.arbitrary.add(),
                    _ => Value::Unchosen(Rc::new(unchosen)),
                };
            }
            Effect::Lock(mutex) => {
                let holder = Scalar::Task(Some(task.path.clone()));
                self.write(state, &mutex, Value::Scalar(holder));
            }
            Effect::Unlock(mutex) => self.write(state, &mutex, Value::zero(&Type::Task)),
            Effect::Call(proc, args) => task.stack.push(self.frame(proc, args, atomic)),
            Effect::Post(proc, args, handle) => {
                let (path, active) = (task.next_child(), task.active.clone());
                task.posted += 1;
                if let Some(handle) = handle {
                    let child = Value::Scalar(Scalar::Task(Some(path.clone())));
                    *self.get_mut(state, current, &handle) = child;
                }
                let stack = vec![self.frame(proc, args, false)];
                state.add(Task { path, stack, posted: 0, active });
            }
            Effect::Return => return self.leave(state),
        }
        if state.phase == Phase::Segment && self.is_switch_point(state.tasks[current].frame()) {
            self.start_monitor(state);
        }
    }

    fn leave(&self, state: &mut State) {
        let (current, phase) = (state.current, state.phase);
        let task = state.task_mut(current);
        let frame = task.stack.pop().expect("the task has not ended");
        match phase {
            Phase::SetUp => self.start_monitor(state),
            Phase::Monitor | Phase::Idle => state.phase = Phase::Idle,
            Phase::Segment if task.has_ended() => {
                task.active.clear();
                self.start_monitor(state);
            }
            Phase::Segment => {
                match task.active.get_mut(&frame.proc) {
                    Some(1) | None => _ = task.active.remove(&frame.proc),
                    Some(count) => *count -= 1,
                }
                let Op::Receive(results) = self.instr(task.frame()).op else {
                    unreachable!("a caller stands just after its call")
                };
                let values = frame.slots.into_iter().skip(self.program[frame.proc].params.len());
                for (var, value) in results.iter().zip(values) {
                    *self.get_mut(state, current, var) = value;
                }
            }
        }
    }

    fn start_monitor(&self, state: &mut State) {
        state.phase = Phase::Idle;
        if let Some(monitor) = self.program.monitor {
            state.task_mut(state.current).stack.push(self.frame(monitor, Vec::new(), false));
            state.phase = Phase::Monitor;
        }
    }

    fn frame(&self, proc: ProcId, mut slots: Vec<Value>, atomic: bool) -> Frame {
        slots.extend_from_slice(&self.routines[proc.0].blank[slots.len()..]);
        Frame { proc, pc: 0, slots, atomic }
    }

    fn activation_limit(&self, proc: ProcId) -> Option<u32> {
        let is_hook = [self.program.setup, self.program.monitor].contains(&Some(proc));
        self.program.max_active.filter(|_| self.program[proc].origin == Origin::Source && !is_hook)
    }

    fn instr(&self, frame: &Frame) -> &Instr<'p> {
        &self.routines[frame.proc.0].instrs[frame.pc]
    }

    fn is_atomic(&self, frame: &Frame) -> bool {
        frame.atomic || self.instr(frame).atomic
    }

    fn is_switch_point(&self, frame: &Frame) -> bool {
        self.instr(frame).stmt().is_some_and(Stmt::is_switch_point) && !self.is_atomic(frame)
    }

    fn write(&self, state: &mut State, Location { var, keys }: &Location, value: Value) {
        self.get_mut(state, state.current, var).store(var.ty(), keys, value);
    }

    fn get_mut<'s>(&self, state: &'s mut State, task: usize, var: &Var) -> &'s mut Value {
        if var.is_global() {
            return &mut state.globals[self.globals[var]];
        }
        let frame = state.task_mut(task).frame_mut();
        &mut frame.slots[self.routines[frame.proc.0].slots[var]]
    }
}

fn require(holds: bool, otherwise: Stop) -> Result<Effect, Stop> {
    if holds { Ok(Effect::Nothing) } else { Err(otherwise) }
}
