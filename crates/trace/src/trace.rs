//! A failing execution as a person reads it.

use seqc_ir::{Claim, Span};

/// An execution that ends in a failure, as it was replayed on the concurrent program.
///
/// Throughout, a task is a position in [`Trace::tasks`]. Names and values are text for people to read: `buf[3]`,
/// `true`, `worker#1`, `&node + 8`, or `*` for an arbitrary value that nothing has read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The tasks in order of posting, numbered for each procedure: `main`, `worker#1`, `worker#2`.
    pub tasks: Vec<String>,
    /// What happened, in order. There is at least one step, and but for a lasso the failure lies in the last.
    pub steps: Vec<Step>,
    /// What the source calls the shared locations that the steps touch.
    pub locations: Vec<String>,
    /// What went wrong.
    pub failure: Failure,
    /// The conditions that could not be decided and were taken to hold, each once.
    pub assumed: Vec<Span>,
}

/// The part of one source statement that ran in one segment: a run of one task from a switch point to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The task that ran it.
    pub task: usize,
    /// Its segment's position in the schedule. A final [`Event::Blocks`] may lie one past the last.
    pub segment: usize,
    /// The whole statement.
    pub span: Span,
    /// A number that it shares with the other parts of the same run of that statement, and with no other trip of a loop.
    pub pass: usize,
    /// Name and value of the globals and cells that it read, and of the arbitrary values that it was the first to read.
    pub reads: Vec<(String, String)>,
    /// Name and new value of the variables and cells that it wrote; at a call, the parameters.
    pub writes: Vec<(String, String)>,
    /// Those of its reads and writes that are of shared state, in order.
    pub shared: Vec<SharedValue>,
    /// What it did besides.
    pub event: Option<Event>,
    /// Whether it is in the cycle that a lasso repeats for ever.
    pub is_in_cycle: bool,
}

/// What a step found or left in a shared location.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedValue {
    /// A position in [`Trace::locations`].
    pub location: usize,
    /// The value that it holds after a write, or held at a read.
    pub value: String,
    /// Whether the step put it there.
    pub is_written: bool,
}

/// What a step does that its reads and writes do not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It adds this task.
    Posts(usize),
    /// The condition of an `if` or a loop has this value.
    Branch(bool),
    /// It takes a mutex.
    Locks,
    /// It frees a mutex.
    Unlocks,
    /// It sees that this task has ended.
    Joins(usize),
    /// What it writes goes to the task's store buffer.
    Buffers,
    /// What the task wrote earlier, at this step's span, reaches memory.
    Arrives,
    /// The task ends. Where no statement can carry this, the step's span is the procedure's name.
    Ends,
    /// The task waits here for good. Only the last step of a deadlock.
    Blocks,
    /// The task is about to make an access that races. Only the last step but one.
    Races,
}

/// The claim that an execution breaks, and the circumstances.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// What should have held.
    pub claim: Claim,
    /// Where: for a deadlock the wait that was reached last, and for a lasso the first step of the cycle.
    pub span: Span,
    /// The task that was there.
    pub task: usize,
    /// Name and value of the variables and cells that the failed condition read, and of what its statement showed.
    pub values: Vec<(String, String)>,
    /// For a deadlock, all unfinished tasks in task order, or else a cycle in order of waiting. For a lasso, those
    /// that are blocked throughout.
    pub blocked: Vec<Blocked>,
    /// For a race, the access at which a task stands, and then the one that another task makes.
    pub race: Option<[RaceAccess; 2]>,
}

/// One of the two accesses of a data race.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RaceAccess {
    /// The task that makes it.
    pub task: usize,
    /// The expression or statement that makes it.
    pub span: Span,
    /// What the source calls the location.
    pub name: String,
    /// Whether it writes.
    pub writes: bool,
}

/// A task that never goes on, in a deadlock or throughout the cycle of a lasso.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocked {
    /// The task that waits.
    pub task: usize,
    /// The statement at which it waits.
    pub span: Span,
    /// What it waits for.
    pub waits_for: WaitsFor,
    /// The task without whose moving the wait cannot end, such as the holder of a lock of any kind.
    pub blocker: Option<usize>,
}

/// What keeps a task from going on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WaitsFor {
    /// The condition of an `await`.
    Condition,
    /// A mutex.
    Mutex {
        /// What the source calls it. Empty if that is not known.
        name: String,
        /// The task that holds it, which may have ended or be the waiting one.
        holder: usize,
    },
    /// The end of a task, or of something that is no task.
    End(Option<usize>),
}
