//! Which tasks exist, and which cannot run yet.

use std::ops::Range;

use seqc_ir::{ProcId, Program};

/// The tasks of an unrolled program.
pub struct Lineage {
    /// Those that are posted, in task order.
    pub order: Vec<ProcId>,
    /// For each procedure, the positions in `order` of its task and all descendants.
    families: Vec<Range<usize>>,
}

/// Who runs a statement, and how far that task has got with its posts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TaskPhase {
    /// A position in task order.
    pub task: usize,
    /// The descendants that have yet to be posted.
    unborn: Range<usize>,
}

impl Lineage {
    pub fn of(program: &Program) -> Lineage {
        let (mut order, mut pending) = (Vec::new(), vec![program.main]);
        while let Some(task) = pending.pop() {
            order.push(task);
            // Siblings are numbered in the order of their posts.
            pending.extend(program[task].posted().into_iter().rev());
        }
        let mut families = vec![0..0; program.procs.len()];
        for (position, &task) in order.iter().enumerate().rev() {
            let youngest = program[task].posted().pop_last();
            let end = youngest.map_or(position + 1, |child| families[child.0].end);
            families[task.0] = position..end;
        }
        Lineage { order, families }
    }

    pub fn at_start(&self, task: ProcId) -> TaskPhase {
        let Range { start, end } = self.families[task.0];
        TaskPhase { task: start, unborn: start + 1..end }
    }

    pub fn note_post(&self, parent: &mut TaskPhase, child: ProcId) {
        parent.unborn.start = self.families[child.0].end;
    }
}

impl TaskPhase {
    /// In a program that is not unrolled: the first task before any post.
    pub const ALONE: TaskPhase = TaskPhase { task: 0, unborn: 1..usize::MAX };
    /// The first task, at any time.
    pub const FIRST: TaskPhase = TaskPhase { task: 0, unborn: 0..0 };
    /// Any number of tasks.
    pub const ANY: TaskPhase = TaskPhase { task: usize::MAX - 1, unborn: 0..0 };

    pub fn is_alone(&self) -> bool {
        self.task == 0 && self.unborn.start == 1
    }

    /// Whether two different tasks can be at the two places at once.
    pub fn may_meet(&self, other: &TaskPhase) -> bool {
        (self.task != other.task || *self == TaskPhase::ANY)
            && !self.unborn.contains(&other.task)
            && !other.unborn.contains(&self.task)
    }
}
