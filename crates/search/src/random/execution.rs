//! A state, with the way that led to it.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use seqc_interp::{Machine, Scalar, Schedule, Segment, State, Task};
use seqc_ir::ProcId;

use super::runner::MANY_TASKS;

const KEPT_AT_EACH_END: usize = 2;

/// A task's number in order of posting. Unlike its position in the state, it never changes.
pub type TaskId = usize;

/// A place in the code: see [`Task::site`].
pub type Site = (ProcId, usize);

#[derive(Clone)]
pub struct Execution {
    pub state: State,
    /// Each task's position in the state.
    pub positions: Vec<usize>,
    /// Who ran last, and which other task before that.
    pub latest: [TaskId; 2],
    pub log: Log,
    /// A hash of what the globals hold, kept up with each write.
    pub fingerprint: u64,
    /// How many segments led here.
    pub depth: u64,
    /// How many tasks have been left out by [`Execution::thin`].
    pub dropped: usize,
}

/// Who ran each segment, and what it chose. Copies of an execution share their past.
#[derive(Clone, Default)]
pub struct Log {
    earlier: Option<Rc<Log>>,
    /// With each, the number of older stores if the segment is an arrival.
    pub turns: Vec<(TaskId, Option<usize>)>,
    /// Each with the position of its segment in `turns`.
    pub choices: Vec<(usize, (String, Scalar))>,
}

impl Execution {
    /// It has yet to run its set-up.
    pub fn new(machine: &Machine) -> Execution {
        let (state, log) = (machine.start(), Log::default());
        Execution {
            state,
            positions: vec![0],
            latest: [0; 2],
            log,
            fingerprint: 0,
            depth: 0,
            dropped: 0,
        }
    }

    pub fn task_count(&self) -> usize {
        self.positions.len()
    }

    /// Those that were left out too.
    pub fn has_many_tasks(&self) -> bool {
        self.task_count() + self.dropped > MANY_TASKS
    }

    /// Leaves out all but the first and last few tasks of each procedure, as if they were never given a turn. Only the first
    /// task has run, so no other's number is in the log.
    pub fn thin(&mut self) {
        let totals = self.state.tasks.iter().counts_by(|it| it.site());
        let mut seen = HashMap::<_, usize>::new();
        self.state.tasks.retain(|it| {
            let earlier = *seen.entry(it.site()).and_modify(|count| *count += 1).or_default();
            earlier < KEPT_AT_EACH_END || earlier + KEPT_AT_EACH_END >= totals[&it.site()]
        });
        self.dropped += self.positions.len() - self.state.tasks.len();
        self.positions = (0..self.state.tasks.len()).collect();
    }

    pub fn task(&self, id: TaskId) -> &Task {
        &self.state.tasks[self.positions[id]]
    }

    pub fn id_at(&self, position: usize) -> TaskId {
        // The first guess is right where only the first task posts.
        let mut ids = [position].into_iter().chain(0..self.positions.len());
        ids.find(|&id| self.positions[id] == position).expect("each task has an id")
    }

    /// Numbers the task that has just been put at `position`.
    pub fn register(&mut self, position: usize) {
        if position < self.positions.len() {
            self.positions.iter_mut().for_each(|at| *at += usize::from(*at >= position));
        }
        self.positions.push(position);
    }

    /// Roughly, how many values it holds that no fork of it shares.
    pub fn new_size(&self) -> u64 {
        (self.state.new_size() + self.log.turns.len() / 4 + 3 * self.log.choices.len()) as u64
    }

    /// Roughly, how many instructions could have run while those values were copied.
    pub fn cost_of_copy(&self) -> u64 {
        self.new_size() / 4
    }

    /// A copy, between two segments.
    pub fn fork(&mut self) -> Execution {
        // What has been hashed is no longer new.
        FxBuildHasher.hash_one(&self.state);
        self.log.earlier = Some(Rc::new(std::mem::take(&mut self.log)));
        self.clone()
    }

    pub fn schedule(&self) -> Schedule {
        let logs = std::iter::successors(Some(&self.log), |log| log.earlier.as_deref());
        let mut segments = Vec::new();
        for log in Vec::from_iter(logs).into_iter().rev() {
            let first = segments.len();
            segments.extend(log.turns.iter().map(|&(id, arrival)| Segment {
                task: self.task(id).path.clone(),
                arrival,
                choices: Vec::new(),
            }));
            // The set-up may fail before any task has run.
            segments.resize_with(segments.len().max(1), Segment::default);
            for (at, choice) in &log.choices {
                segments[first + at].choices.push(choice.clone());
            }
        }
        Schedule { segments }
    }
}

/// Without recursion, as the chain may be long.
impl Drop for Log {
    fn drop(&mut self) {
        while let Some(mut last) = self.earlier.take().and_then(Rc::into_inner) {
            self.earlier = last.earlier.take();
        }
    }
}
