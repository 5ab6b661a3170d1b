//! An execution in the form that users store, and why one may not lead to a failure.

use seqc_ir::{Span, TaskPath};

/// All that is needed to repeat an execution. It holds no source positions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// The segments, in the order that they run.
    pub segments: Vec<Segment>,
}

/// One task's run from a switch point to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    /// Who runs.
    pub task: TaskPath,
    /// If set, the task does not go on. One of its pending stores reaches memory: that with so many older ones.
    pub arrival: Option<usize>,
    /// Arbitrary values by name (`x`, `*`, `m[3]`), in the order first read. The set-up's go with the
    /// first segment, and those that only a deadlock depends on with the last.
    pub choices: Vec<(String, Scalar)>,
}

/// A value that is not a map.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    /// An integer of any type, or a `bool` as 0 or 1.
    Number(i128),
    /// A task, or none.
    Task(Option<TaskPath>),
}

/// Why an execution could not be taken to a failure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Divergence {
    /// A clause for users.
    pub reason: String,
    /// The statement at which it happened.
    pub span: Option<Span>,
}
