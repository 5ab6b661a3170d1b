//! A failing execution as a person reads it. Tasks are positions in [`Trace::tasks`].

use seqc_ir::{Claim, Span};

/// An execution that ends in a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The tasks in order of posting, numbered for each procedure: `main`, `worker#1`, `worker#2`.
    pub tasks: Vec<String>,
    /// What happened. The last step is the statement in which the failure lies.
    pub steps: Vec<Step>,
    /// What the source calls the shared locations that the steps touch.
    pub locations: Vec<String>,
    /// What went wrong.
    pub failure: Failure,
    /// The conditions that could not be decided and were taken to hold, each once.
    pub assumed: Vec<Span>,
}

/// The part of one source statement that ran in one segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Who ran it.
    pub task: usize,
    /// Its segment's position in the schedule. A final [`Event::Blocks`] may lie one past the last.
    pub segment: usize,
    /// The whole statement.
    pub span: Span,
    /// The globals and cells that it read, and the arbitrary values that it was the first to read.
    pub reads: Vec<(String, String)>,
    /// The variables and cells that it wrote; at a call, the parameters.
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
pub struct SharedValue {
    /// A position in [`Trace::locations`].
    pub location: usize,
    /// The value.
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

/// A broken claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What should have held.
    pub claim: Claim,
    /// Where; for a deadlock, the wait that was reached last.
    pub span: Span,
    /// Who was there.
    pub task: usize,
    /// The source's variables and cells that the failed condition read, and what its statement showed.
    pub values: Vec<(String, String)>,
    /// For a deadlock, all unfinished tasks in task order, or else a cycle in order of waiting. For a lasso, those
    /// that are blocked throughout.
    pub blocked: Vec<Blocked>,
    /// For a race, the access at which a task stands, and then the one that another task makes.
    pub race: Option<[RaceAccess; 2]>,
}

/// One side of a race.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RaceAccess {
    /// Who makes it.
    pub task: usize,
    /// Where.
    pub span: Span,
    /// What the source calls the location.
    pub name: String,
    /// Whether it writes.
    pub writes: bool,
}

/// A task in a deadlock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocked {
    /// Who waits.
    pub task: usize,
    /// Where.
    pub span: Span,
    /// For what.
    pub waits_for: WaitsFor,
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
