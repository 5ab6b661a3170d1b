//! What each instruction does, and where segments end.
//!
//! A step has two halves. [`Machine::effect`] only looks, so it can stop to ask for an arbitrary value and
//! be tried again. [`Machine::apply`] only changes the state, and cannot fail.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use seqc_ir::{
    Access, Claim, CutKind, Expr, MemoryModel, Origin, Prepared, ProcId, Program, Property, Scope,
    Span, Stmt, StmtKind, TaskPath, Type, Var,
};

use crate::Scalar;
use crate::buffer::Buffer;
use crate::code::{Instr, Op, Routine, flatten, number_slots};
use crate::eval::{Eval, Home, NoValue};
use crate::race::{Footprint, Objects};
use crate::shared::Shared;
use crate::state::{Frame, Globals, Phase, State, Task};
use crate::value::{ArbitraryMaps, Location, Unchosen, Value};

/// A program, ready to run.
pub struct Machine<'p> {
    pub program: &'p Prepared,
    routines: Vec<Routine<'p>>,
    /// The slots of the variables that are not locals, each among those of its scope.
    globals: FxHashMap<&'p Var, usize>,
    /// A new task's own variables.
    blank_task: Vec<Value>,
    pub objects: Objects,
}

/// What an instruction does, with its operands evaluated.
pub enum Effect {
    Nothing,
    Jump(usize),
    Write(Location, Value),
    /// The write goes to the task's store buffer.
    Buffer(Location, Value),
    Barrier,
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
    /// The task now stands at this access.
    Stand(Footprint),
    /// The task makes the access at which it stood.
    Pass(Footprint),
}

/// Why an instruction cannot run.
pub enum Stop {
    NoValue(NoValue),
    Waits(Wait),
    AssumptionFails,
    Cut(CutKind),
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
    pub fn new(program: &'p Prepared) -> Machine<'p> {
        let mut globals = number_slots(declared(program, Scope::Global));
        globals.extend(number_slots(declared(program, Scope::Task)));
        Machine {
            program,
            routines: program.procs.iter().map(flatten).collect(),
            globals,
            blank_task: zeros(program, Scope::Task),
            objects: Objects::of(program),
        }
    }

    pub fn checks(&self, property: Property) -> bool {
        self.program.spec.checks(property)
    }

    /// The state before the set-up.
    pub fn start(&self) -> State {
        let mut state = State {
            globals: Globals::new(&zeros(self.program, Scope::Global)),
            arbitrary: ArbitraryMaps::default(),
            tasks: Vec::new(),
            pending: Shared::default(),
            current: 0,
            phase: Phase::SetUp,
        };
        state.add(self.task(TaskPath::default(), self.program.main, Vec::new(), BTreeMap::new()));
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
        Some(match var.scope() {
            Scope::Global => &state.globals[self.globals[var]],
            Scope::Task => &state.tasks[task].own[self.globals[var]],
            Scope::Local => {
                let frame = state.tasks[task].frame();
                &frame.slots[*self.routines[frame.proc.0].slots.get(var)?]
            }
        })
    }

    /// Settles an arbitrary value.
    pub fn choose(&self, state: &mut State, home: &Home, value: Scalar) {
        self.replace(state, home, Value::Scalar(value));
    }

    /// Puts `value` in the home of an arbitrary value, and returns what was there.
    pub fn replace(&self, state: &mut State, home: &Home, value: Value) -> Value {
        match home {
            Home::Var { task, var } => std::mem::replace(self.get_mut(state, *task, var), value),
            Home::Cell(cell) => {
                let old = state.arbitrary.get(cell);
                state.arbitrary.set(cell, value);
                old
            }
        }
    }

    /// Clears the current task's locals that nothing will read, so that states which act alike are equal.
    pub fn forget_dead_locals(&self, state: &mut State) {
        for frame in &mut state.task_mut(state.current).stack {
            let layout = &self.routines[frame.proc.0].layout;
            let dead = (0..frame.slots.len()).filter(|&slot| !layout.is_live(frame.pc, slot));
            dead.for_each(|slot| frame.slots[slot] = Value::number(0));
        }
    }

    /// Clears what counts a task's trips and activations.
    pub fn forget_counters(&self, task: &mut Task) {
        task.active.clear();
        for frame in &mut task.stack {
            let layout = &self.routines[frame.proc.0].layout;
            let counters =
                (0..frame.slots.len()).filter(|&slot| layout.is_counting(frame.pc, slot));
            counters.for_each(|slot| frame.slots[slot] = Value::number(0));
        }
    }

    /// Runs the segment in which one of the [ready](Buffer::ready) stores of `task` reaches memory.
    pub fn arrive(&self, state: &mut State, task: usize, position: usize) {
        state.current = task;
        let store = state.task_mut(task).buffer.take(position);
        self.write(state, &store.location, store.value);
        self.start_monitor(state);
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
                Some(_) => return Err(Stop::Cut(CutKind::Recursion)),
            },
            Op::Simple(stmt) => match self.statement(eval, stmt) {
                Err(Stop::Waits(_)) if self.is_atomic(task) => return Err(Stop::AssumptionFails),
                effect => effect?,
            },
            Op::Branch { cond, .. } if eval.holds(cond)? => Effect::Nothing,
            Op::Branch { otherwise: target, .. }
            | Op::Jump(target)
            | Op::Repeat { start: target, .. } => Effect::Jump(target),
            Op::Arrive(access) if self.is_exposed(task, access) => {
                Effect::Stand(eval.footprint(access)?)
            }
            Op::Reset { counter } => Effect::SetCounter(counter, 0),
            Op::Count { counter, limit } => match frame.slots[counter] {
                Value::Scalar(Scalar::Number(runs)) if runs < limit.into() => {
                    Effect::SetCounter(counter, runs + 1)
                }
                _ => return Err(Stop::Cut(CutKind::Loop)),
            },
            Op::Arrive(_) | Op::Receive(_) => Effect::Nothing,
            Op::Return => Effect::Return,
        })
    }

    fn statement(&self, eval: &mut Eval, stmt: &Stmt) -> Result<Effect, Stop> {
        use StmtKind::*;
        match &stmt.kind {
            Assign(place, value) => Ok(Effect::Write(eval.locate(place)?, eval.value(value)?)),
            Store(place, value) => {
                let (location, value) = (eval.locate(place)?, eval.value(value)?);
                let task = &eval.state.tasks[eval.task];
                match Some(&self.program.spec)
                    .filter(|it| !it.memory_model.is_sc() && !self.is_atomic(task))
                {
                    None => Ok(Effect::Write(location, value)),
                    Some(it) if task.buffer.stores().len() < it.store_buffer as usize => {
                        Ok(Effect::Buffer(location, value))
                    }
                    Some(_) => Err(Stop::Cut(CutKind::StoreBuffer)),
                }
            }
            Fence => require(eval.state.tasks[eval.task].buffer.is_empty(), Stop::AssumptionFails),
            StoreBarrier => Ok(Effect::Barrier),
            Havoc(var, range) => {
                Ok(Effect::Havoc(var.clone(), Unchosen { range: *range, recorded: None }))
            }
            Assume(cond) => require(eval.holds(cond)?, Stop::AssumptionFails),
            Assert(cond, claim) => self.assertion(eval, cond, *claim),
            Call { proc, args, .. } => Ok(Effect::Call(*proc, eval.values(args)?)),
            Post { proc, args, handle } => {
                Ok(Effect::Post(*proc, eval.values(args)?, handle.clone()))
            }
            Access(access) if self.checks(Property::Race) => self.access(eval, access),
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

    fn access(&self, eval: &mut Eval, access: &Access) -> Result<Effect, Stop> {
        let footprint = eval.footprint(access)?;
        let has_rival = self.objects.rival(&eval.state.pending, &footprint).is_some();
        if has_rival && eval.holds(&access.happens)? {
            return Err(Stop::Fails(Claim::NoRace));
        }
        let has_stood = self.is_exposed(&eval.state.tasks[eval.task], access);
        Ok(if has_stood { Effect::Pass(footprint) } else { Effect::Nothing })
    }

    /// Whether others can race with `task` while it stands at `access`.
    fn is_exposed(&self, task: &Task, access: &Access) -> bool {
        self.checks(Property::Race) && !access.atomic && !self.is_atomic(task)
    }

    /// Whether an `Assert` of this claim is passed without a look at its condition.
    pub fn skips(&self, claim: Claim) -> bool {
        claim.property().is_some_and(|it| it != Property::Runtime && !self.checks(it))
    }

    fn assertion(&self, eval: &mut Eval, cond: &Expr, claim: Claim) -> Result<Effect, Stop> {
        require(self.skips(claim) || eval.holds(cond)?, self.breach(claim))
    }

    fn breach(&self, claim: Claim) -> Stop {
        match claim {
            Claim::Uncut(kind) => Stop::Cut(kind),
            _ if claim.property().is_some_and(|it| self.checks(it)) => Stop::Fails(claim),
            _ => Stop::Cut(CutKind::Error),
        }
    }

    /// Runs the current task's next instruction, and ends the segment if a switch point follows.
    pub fn apply(&self, state: &mut State, effect: Effect) {
        let current = state.current;
        let task = state.task_mut(current);
        let atomic = self.is_in_atomic_block(task.frame());
        task.frame_mut().pc += 1;
        match effect {
            Effect::Nothing | Effect::Join(_) => {}
            Effect::Stand(footprint) => _ = state.pending.edit().insert(footprint),
            Effect::Pass(footprint) => _ = state.pending.edit().remove(&footprint),
            Effect::Jump(target) => task.frame_mut().pc = target,
            Effect::SetCounter(slot, runs) => task.frame_mut().slots[slot] = Value::number(runs),
            Effect::Activate => *task.active.entry(task.frame().proc).or_default() += 1,
            Effect::Write(location, value) => self.write(state, &location, value),
            Effect::Buffer(location, value) => {
                if self.program.spec.memory_model == MemoryModel::Tso {
                    task.buffer.add_barrier();
                }
                task.buffer.push(location, value);
            }
            Effect::Barrier => task.buffer.add_barrier(),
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
                state.add(self.task(path, proc, args, active));
            }
            Effect::Return => return self.leave(state),
        }
        if state.phase == Phase::Segment && self.is_at_switch_point(&state.tasks[current]) {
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
                let slots = &self.routines[frame.proc.0].slots;
                for (var, result) in results.iter().zip(&self.program[frame.proc].results) {
                    *self.get_mut(state, current, var) = frame.slots[slots[result]].clone();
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

    fn task(
        &self,
        path: TaskPath,
        proc: ProcId,
        args: Vec<Value>,
        active: BTreeMap<ProcId, u32>,
    ) -> Task {
        let stack = vec![self.frame(proc, args, false)];
        Task {
            path,
            stack,
            own: self.blank_task.clone(),
            buffer: Buffer::default(),
            posted: 0,
            active,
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

    fn is_in_atomic_block(&self, frame: &Frame) -> bool {
        frame.atomic || self.instr(frame).atomic
    }

    pub fn is_atomic(&self, task: &Task) -> bool {
        let is_open = |depth| task.own[self.globals[depth]] != Value::number(0);
        self.is_in_atomic_block(task.frame())
            || self.program.atomic_depth.as_ref().is_some_and(is_open)
    }

    fn is_at_switch_point(&self, task: &Task) -> bool {
        self.instr(task.frame()).stmt().is_some_and(Stmt::is_switch_point) && !self.is_atomic(task)
    }

    fn write(&self, state: &mut State, Location { var, keys }: &Location, value: Value) {
        self.get_mut(state, state.current, var).store(var.ty(), keys, value);
    }

    fn get_mut<'s>(&self, state: &'s mut State, task: usize, var: &Var) -> &'s mut Value {
        match var.scope() {
            Scope::Global => &mut state.globals[self.globals[var]],
            Scope::Task => &mut state.task_mut(task).own[self.globals[var]],
            Scope::Local => {
                let frame = state.task_mut(task).frame_mut();
                &mut frame.slots[self.routines[frame.proc.0].slots[var]]
            }
        }
    }
}

fn declared(program: &Program, scope: Scope) -> impl Iterator<Item = &Var> {
    program.globals.iter().filter(move |var| var.scope() == scope)
}

fn zeros(program: &Program, scope: Scope) -> Vec<Value> {
    declared(program, scope).map(|var| Value::zero(var.ty())).collect()
}

fn require(holds: bool, otherwise: Stop) -> Result<Effect, Stop> {
    if holds { Ok(Effect::Nothing) } else { Err(otherwise) }
}
