//! Runs single segments, with random values.
//!
//! A segment that cannot complete is taken back if it has changed nothing but its own task, which may try again
//! later. Under preemption, that is nearly every such segment.

use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use seqc_ir::{Property, Scope, StmtKind};

use super::Survey;
use super::dice::Dice;
use super::execution::{Execution, Member, Site, site_of};
use crate::describe::{ByPath, Describe};
use crate::eval::{Eval, Home, NoValue, Unknown};
use crate::machine::{Effect, Machine, Stop};
use crate::player::MAX_STEPS;
use crate::race::Footprint;
use crate::shared::Shared;
use crate::state::{Phase, Task};
use crate::value::{Location, Value};

const WORK_BETWEEN_POLLS: u64 = 256;

/// So many tasks that running them all to their end is seldom worth the time.
pub const CROWD: usize = 200;

/// What came of a segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Complete,
    Fails,
    /// It is as if the segment had not been tried.
    TakenBack(Obstacle),
    /// The execution is over.
    Stuck(Obstacle),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// It is discarded or cut in this state.
    Certain,
    /// The same, but other values might get it further.
    Chance,
    /// It took too long.
    Endless,
}

/// What the latest segment did.
#[derive(Default)]
pub struct Marks {
    /// Where it started, and a set of the jumps that it took, hashed into bits.
    pub route: (Option<Site>, u64),
    /// Its last write to a global, if it made one: a hash of the variable, and one of the cell and value too.
    pub write: Option<(u64, u64)>,
    /// Whether another task could tell that it ran.
    pub is_visible: bool,
}

/// What it takes to undo a segment.
#[derive(Default)]
struct Undo {
    /// The task as it was, or `None` if the segment cannot be undone.
    task: Option<Shared<Task>>,
    unchosen: Vec<(Home, Value)>,
    stood_at: Option<Footprint>,
    /// Where values were drawn.
    throws: Vec<Site>,
}

pub struct Runner<'a> {
    pub machine: &'a Machine<'a>,
    pub dice: Dice,
    should_stop: &'a dyn Fn() -> bool,
    /// All work so far, in instructions.
    pub work: u64,
    next_poll: u64,
    has_stopped: bool,
    pub marks: Marks,
    pub seen: Survey,
}

/// A hash in which every bit depends on all of `value`, so that hashes can be combined.
pub fn mix(value: impl Hash) -> u64 {
    Rng::with_seed(FxBuildHasher.hash_one(value)).u64(..)
}

impl<'a> Runner<'a> {
    pub fn new(machine: &'a Machine, rng: Rng, should_stop: &'a dyn Fn() -> bool) -> Runner<'a> {
        Runner {
            machine,
            dice: Dice::new(machine.program, rng),
            should_stop,
            work: 0,
            next_poll: 0,
            has_stopped: false,
            marks: Marks::default(),
            seen: Survey::default(),
        }
    }

    pub fn is_stopped(&mut self) -> bool {
        while self.work >= self.next_poll && !self.has_stopped {
            self.next_poll += WORK_BETWEEN_POLLS;
            self.has_stopped = (self.should_stop)();
        }
        self.has_stopped
    }

    /// Runs the set-up, unless that is done.
    pub fn set_up(&mut self, execution: &mut Execution, limit: u64) -> Turn {
        self.work += 1;
        self.run_until_idle(execution, &mut Undo::default(), limit)
    }

    /// Runs a segment of an unfinished task, for at most `limit` instructions.
    pub fn take_turn(&mut self, execution: &mut Execution, member: Member, limit: u64) -> Turn {
        let task = execution.position(member);
        if let Some(older) = self.arrival(execution, task) {
            self.marks = Marks { is_visible: true, ..Marks::default() };
            execution.log.turns.push((member, Some(older)));
            self.machine.arrive(&mut execution.state, task, older);
            return self.run_until_idle(execution, &mut Undo::default(), limit);
        }
        let before = execution.state.tasks[task].clone();
        self.work += (before.stack.len() + before.path.0.len()) as u64;
        self.marks = Marks { route: (site_of(&before), 0), ..Marks::default() };
        let mut undo = Undo { task: Some(before), ..Undo::default() };
        let earlier_choices = execution.log.choices.len();
        execution.log.turns.push((member, None));
        execution.state.resume(task);

        let turn = self.run_until_idle(execution, &mut undo, limit);
        let (Turn::Stuck(obstacle), Some(before)) = (turn, undo.task) else {
            execution.age += 1;
            if execution.latest[0] != member {
                execution.latest = [member, execution.latest[0]];
            }
            self.marks.is_visible |= execution.task(member).has_ended();
            return turn;
        };
        let Execution { state, log, .. } = execution;
        log.turns.pop();
        log.choices.truncate(earlier_choices);
        (state.tasks[task], state.phase) = (before, Phase::Idle);
        if let Some(footprint) = undo.stood_at {
            state.pending.edit().insert(footprint);
        }
        for (home, value) in undo.unchosen {
            self.machine.replace(state, &home, value);
        }
        undo.throws.into_iter().for_each(|site| self.dice.forget(site));
        Turn::TakenBack(obstacle)
    }

    /// Sometimes picks a pending store to reach memory, and always if the task cannot go on without.
    fn arrival(&mut self, execution: &Execution, task: usize) -> Option<usize> {
        let (machine, state) = (self.machine, &execution.state);
        let buffer = &state.tasks[task].buffer;
        buffer.stores().first()?;
        let is_full = buffer.stores().len() == machine.program.spec.store_buffer as usize;
        let is_held = matches!(
            machine.effect(&mut Eval::new(machine, state, task)),
            Err(Stop::Waits(_) | Stop::AssumptionFails)
        );
        let rng = &mut self.dice.rng;
        (is_full || is_held || rng.u32(..4) == 0)
            .then(|| rng.choice(Vec::from_iter(buffer.ready())))?
    }

    fn run_until_idle(&mut self, execution: &mut Execution, undo: &mut Undo, limit: u64) -> Turn {
        let machine = self.machine;
        for _ in 1..limit.min(MAX_STEPS as u64) {
            if execution.state.phase == Phase::Idle {
                return Turn::Complete;
            }
            if self.is_stopped() {
                break;
            }
            self.work += 1;

            let task = execution.state.current;
            let instr = machine.next(&execution.state, task);
            if let Some(StmtKind::Assert(_, claim)) = instr.kind() {
                self.seen.reached_assertion |=
                    claim.property() == Some(Property::Assert) && !machine.skips(*claim);
            }
            match machine.effect(&mut Eval::new(machine, &execution.state, task)) {
                Ok(effect) => self.apply(execution, effect, undo),
                Err(Stop::Fails(_)) => return Turn::Fails,
                Err(Stop::NoValue(NoValue::Needs(unknown))) => {
                    self.choose(execution, *unknown, undo);
                }
                Err(stop) => {
                    if let Stop::Cut(kind) = stop {
                        self.seen.cuts.extend(instr.span.map(|span| seqc_ir::Cut { span, kind }));
                    }
                    let has_chosen = !undo.throws.is_empty();
                    return Turn::Stuck(if has_chosen {
                        Obstacle::Chance
                    } else {
                        Obstacle::Certain
                    });
                }
            }
        }
        Turn::Stuck(Obstacle::Endless)
    }

    fn choose(&mut self, execution: &mut Execution, unknown: Unknown, undo: &mut Undo) {
        let Execution { state, log, .. } = execution;
        let site = site_of(&state.tasks[state.current]).expect("the task is running");
        let value = self.dice.throw(&unknown.domain, site, state);
        let segment = log.turns.len().saturating_sub(1);
        log.choices.push((segment, (ByPath.unknown(&unknown), value.clone())));
        let open = self.machine.replace(state, &unknown.home, Value::Scalar(value));
        undo.throws.push(site);
        if !matches!(&unknown.home, Home::Var { var, .. } if var.scope() != Scope::Global) {
            undo.unchosen.push((unknown.home, open));
        }
    }

    fn apply(&mut self, execution: &mut Execution, effect: Effect, undo: &mut Undo) {
        let (mut posted, mut is_visible) = (None, false);
        match &effect {
            Effect::Write(location, _) | Effect::Lock(location) | Effect::Unlock(location) => {
                is_visible = location.var.scope() == Scope::Global;
                // Keeping the old task would copy a whole map, which in a crowd may have a cell for each task.
                undo.task.take_if(|_| !location.keys.is_empty() && execution.members() > CROWD);
                if is_visible && let Effect::Write(_, value) = &effect {
                    self.note_write(execution, location, value);
                }
            }
            Effect::Post(..) => {
                let path = execution.state.tasks[execution.state.current].next_child();
                self.work += path.0.len() as u64;
                (posted, is_visible) = (Some(path), true);
            }
            Effect::Stand(_) => is_visible = true,
            Effect::Pass(footprint) => undo.stood_at = Some(footprint.clone()),
            Effect::Jump(target) => self.marks.route.1 |= 1 << (mix(target) % 64),
            _ => {}
        }
        if is_visible {
            (self.marks.is_visible, undo.task) = (true, None);
        }
        self.machine.apply(&mut execution.state, effect);
        if let Some(position) = posted.and_then(|path| execution.state.find(&path)) {
            execution.enrol(position);
        }
    }

    fn note_write(&mut self, execution: &mut Execution, location: &Location, new: &Value) {
        let Location { var, keys } = location;
        // A variable's own hash differs from one process to the next.
        let name = mix(var.name());
        let hash = |value: Option<&Value>| match value {
            Some(Value::Scalar(scalar)) => mix((name, keys, scalar)),
            _ => 0,
        };
        let eval = Eval::new(self.machine, &execution.state, execution.state.current);
        let (old, new) = (hash(eval.load(var, keys).ok().as_ref()), hash(Some(new)));
        execution.fingerprint ^= old ^ new;
        self.marks.write = Some((name, new));
    }
}
