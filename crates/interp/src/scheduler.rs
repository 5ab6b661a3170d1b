//! Which task may run next. A scheduler puts a price on each switch, and limits their sum.

use seqc_ir::TaskPath;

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
    /// Those with at most this many maximal runs of one task.
    Contexts(u32),
    /// Those in which the started tasks form a stack, of which only the top one runs, and at most this many
    /// tasks wait to start. The top task may be abandoned, and any post may be dropped.
    Pending(u32),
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
            Scheduler::Any | Scheduler::Pending(_) => (task, 0),
            Scheduler::Rounds(_) => (task, (task < current).into()),
            Scheduler::Delays(_) => (task, passed_over),
            Scheduler::Contexts(_) => (task, (task != current).into()),
        })
    }

    /// Whether an execution may spend this much on switches.
    pub(crate) fn affords(self, spent: u64) -> bool {
        match self {
            Scheduler::Any | Scheduler::Pending(_) => true,
            Scheduler::Rounds(runs) | Scheduler::Contexts(runs) => spent < runs.into(),
            Scheduler::Delays(delays) => spent <= delays.into(),
        }
    }

    /// Whether prices depend on which task ran last.
    pub(crate) fn has_memory(self) -> bool {
        !matches!(self, Scheduler::Any | Scheduler::Pending(_))
    }
}

/// What [`Scheduler::Pending`] remembers. Under the others it stays empty.
///
/// Nothing is dropped or abandoned ahead of time. A task that never starts counts as dropped, and the tasks above
/// one that runs count as abandoned.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stack {
    /// From the bottom up.
    started: Vec<TaskPath>,
    /// In order of posting, each with the most started tasks that waited at one time since it was posted.
    waiting: Vec<(TaskPath, u32)>,
}

/// What comes of picking a task.
pub(crate) enum Pick {
    Runs,
    /// It is now on top of the stack. Its start is a switch point, so the next pick may be another.
    Starts,
    /// It was abandoned, or would not have fitted into the pool.
    Refused,
}

impl Stack {
    pub(crate) fn new(scheduler: Scheduler) -> Stack {
        let first = matches!(scheduler, Scheduler::Pending(_)).then(TaskPath::default);
        Stack { started: first.into_iter().collect(), waiting: Vec::new() }
    }

    pub(crate) fn size(&self) -> usize {
        self.started.len() + self.waiting.len()
    }

    pub(crate) fn post(&mut self, task: TaskPath) {
        self.waiting.push((task, 0));
    }

    /// The running task has ended.
    pub(crate) fn pop(&mut self) {
        self.started.pop();
    }

    pub(crate) fn pick(&mut self, task: &TaskPath, pool_size: u32) -> Pick {
        if let Some(height) = self.started.iter().position(|other| other == task) {
            self.started.truncate(height + 1);
            return Pick::Runs;
        }
        let fits = |(other, company): &(TaskPath, u32)| other == task && *company < pool_size;
        let Some(position) = self.waiting.iter().position(fits) else { return Pick::Refused };
        let (task, company) = self.waiting.remove(position);
        self.started.push(task);
        // It has waited through the whole wait of each later task, and through the end of each earlier one's.
        let (earlier, later) = self.waiting.split_at_mut(position);
        earlier.iter_mut().for_each(|(_, most)| *most = (company + 1).max(*most));
        later.iter_mut().for_each(|(_, most)| *most += 1);
        Pick::Starts
    }
}
