//! All that the future of an execution depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use seqc_ir::{ProcId, TaskPath};

use crate::value::{ArbitraryMaps, Rest, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub globals: Vec<Value>,
    pub arbitrary: ArbitraryMaps,
    /// In task order, finished ones included.
    pub tasks: Vec<Rc<Task>>,
    /// The task that runs, or ran last. Its posts come after it, so its position holds meanwhile.
    pub current: usize,
    pub phase: Phase,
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
    pub posted: u32,
    /// How often each procedure is active along the chain of calls and posts, where that is bounded.
    pub active: BTreeMap<ProcId, u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub proc: ProcId,
    /// The next instruction.
    pub pc: usize,
    /// The procedure's variables, then its loop counters.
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
}

impl State {
    pub fn task_mut(&mut self, task: usize) -> &mut Task {
        Rc::make_mut(&mut self.tasks[task])
    }

    pub fn find(&self, path: &TaskPath) -> Option<usize> {
        self.tasks.binary_search_by(|task| task.path.cmp(path)).ok()
    }

    pub fn add(&mut self, task: Task) {
        let position = self.tasks.partition_point(|other| other.path < task.path);
        self.tasks.insert(position, Rc::new(task));
    }

    pub fn unfinished(&self) -> impl Iterator<Item = usize> {
        (0..self.tasks.len()).filter(|&task| !self.tasks[task].has_ended())
    }

    /// Starts a segment of an unfinished task.
    pub fn resume(&mut self, task: usize) {
        (self.current, self.phase) = (task, Phase::Segment);
    }

    /// Roughly, how many values it holds.
    pub fn size(&self) -> usize {
        let tasks = self.tasks.iter().map(|task| 1 + task.path.0.len() + task.stack.len());
        let mut size = self.arbitrary.size() + tasks.sum::<usize>();
        self.visit_values(|_| size += 1);
        size
    }

    /// Drops the arbitrary maps that no variable holds any more.
    pub fn collect_garbage(&mut self) {
        if self.arbitrary.size() == 0 {
            return;
        }
        let mut used = BTreeSet::new();
        self.visit_values(|value| {
            if let Value::Map(map) = value
                && let Rest::Arbitrary(part) = &map.rest
            {
                used.insert(part.map);
            }
        });
        self.arbitrary.retain(&used);
    }

    fn visit_values(&self, mut f: impl FnMut(&Value)) {
        let locals = self.tasks.iter().flat_map(|task| &task.stack).flat_map(|frame| &frame.slots);
        self.globals.iter().chain(locals).for_each(|value| value.visit(&mut f));
    }
}
