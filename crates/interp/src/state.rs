//! All that the future of an execution depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use seqc_ir::{ProcId, TaskPath};

use crate::buffer::Buffer;
use crate::race::Footprint;
use crate::shared::Shared;
use crate::value::{ArbitraryMaps, Value};

/// How many globals are copied together when one of them changes.
const PAGE: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub globals: Globals,
    pub arbitrary: ArbitraryMaps,
    /// In task order, finished ones included.
    pub tasks: Vec<Shared<Task>>,
    /// The accesses, not atomic, at which tasks stand. Empty unless races are looked for.
    pub pending: Shared<BTreeSet<Footprint>>,
    /// The task that runs, or ran last. Its posts come after it, so its position holds meanwhile.
    pub current: usize,
    pub phase: Phase,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Globals(Vec<Shared<Vec<Value>>>);

impl Globals {
    pub fn new(values: &[Value]) -> Globals {
        Globals(values.chunks(PAGE).map(|page| Shared::new(page.to_vec())).collect())
    }
}

impl Index<usize> for Globals {
    type Output = Value;

    fn index(&self, slot: usize) -> &Value {
        &self.0[slot / PAGE][slot % PAGE]
    }
}

impl IndexMut<usize> for Globals {
    fn index_mut(&mut self, slot: usize) -> &mut Value {
        &mut self.0[slot / PAGE].edit()[slot % PAGE]
    }
}

/// What the top frame of the current task is doing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    SetUp,
    Segment,
    Monitor,
    /// Nothing: the next segment is yet to be picked.
    Idle,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Task {
    pub path: TaskPath,
    /// Empty once the task has ended.
    pub stack: Vec<Frame>,
    /// Its variables of [`Scope::Task`](seqc_ir::Scope::Task).
    pub own: Vec<Value>,
    pub buffer: Buffer,
    pub posted: u32,
    /// How often each procedure is active along the chain of calls and posts, where that is bounded.
    pub active: BTreeMap<ProcId, u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub proc: ProcId,
    /// The next instruction.
    pub pc: usize,
    /// The procedure's variables and loop counters.
    pub slots: Vec<Value>,
    /// Whether it was called from within an atomic block.
    pub atomic: bool,
}

impl Task {
    pub fn has_ended(&self) -> bool {
        self.stack.is_empty()
    }

    pub fn frame(&self) -> &Frame {
        self.stack.last().expect("the task has not ended")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.stack.last_mut().expect("the task has not ended")
    }

    pub fn next_child(&self) -> TaskPath {
        self.path.child(self.posted)
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.own.iter().chain(self.stack.iter().flat_map(|frame| &frame.slots))
    }
}

impl State {
    pub fn task_mut(&mut self, task: usize) -> &mut Task {
        self.tasks[task].edit()
    }

    pub fn find(&self, path: &TaskPath) -> Option<usize> {
        self.tasks.binary_search_by(|task| task.path.cmp(path)).ok()
    }

    pub fn add(&mut self, task: Task) {
        let position = self.tasks.partition_point(|other| other.path < task.path);
        self.tasks.insert(position, Shared::new(task));
    }

    pub fn unfinished(&self) -> impl Iterator<Item = usize> {
        (0..self.tasks.len()).filter(|&task| !self.tasks[task].has_ended())
    }

    /// Starts a segment of an unfinished task.
    pub fn resume(&mut self, task: usize) {
        (self.current, self.phase) = (task, Phase::Segment);
    }

    /// Roughly, how many values it would add to the stored states. Hashing it counts as storing it.
    pub fn new_size(&self) -> usize {
        let page = |page: &Vec<Value>| page.iter().map(Value::new_size).sum();
        let task = |task: &Task| {
            task.path.0.len()
                + task.stack.len()
                + 4 * task.buffer.stores().len()
                + task.values().map(Value::new_size).sum::<usize>()
        };
        let globals = self.globals.0.iter().map(|it| 1 + it.new_size(page));
        let tasks = self.tasks.iter().map(|it| 1 + it.new_size(task));
        let others = [self.arbitrary.new_size(), self.pending.new_size(|all| 4 * all.len())];
        globals.chain(tasks).chain(others).sum()
    }

    /// Drops the arbitrary maps that no variable holds any more.
    pub fn collect_garbage(&mut self) {
        if self.arbitrary.is_empty() {
            return;
        }
        let mut used = BTreeSet::new();
        let globals = self.globals.0.iter().flat_map(|page| page.iter());
        let values = globals.chain(self.tasks.iter().flat_map(|task| task.values()));
        values.for_each(|value| value.collect_arbitrary(&mut used));
        self.arbitrary.retain(&used);
    }
}
