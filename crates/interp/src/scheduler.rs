//! Which task may run next. A scheduler puts a price on each switch, and limits their sum.

use crate::state::State;

/// The executions to search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    /// All of them.
    Any,
    /// Those whose segments split into at most this many runs, each ascending in task order.
    Rounds(u32),
    /// Those in which the task with the least (round, task order) always runs next, but for at most this
    /// many delays. A delay adds 1 to a task's round, and a new task has its parent's.
    Delays(u32),
}

impl Scheduler {
    /// Each unfinished task, with the price of running it next.
    ///
    /// Under `Delays`, rounds need not be stored. The tasks before the current one have been delayed into
    /// the next round, and the others, its new children among them, are in its own. So tasks take turns in a
    /// ring, and each one passed over, blocked or not, costs a delay. A further lap would change nothing.
    pub(crate) fn prices(self, state: &State) -> impl Iterator<Item = (usize, u64)> {
        let current = state.current;
        let ring = (current..state.tasks.len()).chain(0..current);
        let unfinished = ring.filter(|&task| !state.tasks[task].has_ended());
        unfinished.zip(0..).map(move |(task, passed_over)| match self {
            Scheduler::Any => (task, 0),
            Scheduler::Rounds(_) => (task, (task < current).into()),
            Scheduler::Delays(_) => (task, passed_over),
        })
    }

    /// Whether an execution may spend this much on switches.
    pub(crate) fn affords(self, spent: u64) -> bool {
        match self {
            Scheduler::Any => true,
            Scheduler::Rounds(rounds) => spent < rounds.into(),
            Scheduler::Delays(delays) => spent <= delays.into(),
        }
    }

    /// Whether prices depend on which task ran last.
    pub(crate) fn has_memory(self) -> bool {
        self != Scheduler::Any
    }
}
