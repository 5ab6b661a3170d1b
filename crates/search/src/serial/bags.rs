//! Which tasks of a depth-first run may be parallel with the running one, after ESP-bags (Raman, Zhao, Sarkar, Vechev and
//! Yahav, RV 2010).
//!
//! A bag is a tree of tasks. If its root is still running it is an S-bag, and all that its tasks have done comes before the
//! present. Otherwise it is a P-bag, which nothing has waited for yet.

/// A task's number, in the order of posts.
pub type TaskId = usize;

#[derive(Clone)]
pub struct Bags {
    /// For each task, the next toward the root of its bag.
    holders: Vec<TaskId>,
    has_ended: Vec<bool>,
    /// The running task, after its ancestors.
    running: Vec<TaskId>,
    /// Those that are open, after one for the tasks that are in none.
    finishes: Vec<Finish>,
}

#[derive(Clone, Default)]
struct Finish {
    /// The P-bag of its tasks that no join can name.
    bag: Option<TaskId>,
    /// The others, each of which starts as a bag of its own.
    futures: Vec<TaskId>,
}

impl Bags {
    /// The first task runs.
    pub fn new() -> Bags {
        let finishes = vec![Finish::default()];
        Bags { holders: vec![0], has_ended: vec![false], running: vec![0], finishes }
    }

    pub fn current(&self) -> TaskId {
        *self.running.last().expect("the first task never leaves")
    }

    pub fn start_task(&mut self) -> TaskId {
        let task = self.holders.len();
        self.holders.push(task);
        self.has_ended.push(false);
        self.running.push(task);
        task
    }

    pub fn end_task(&mut self, is_future: bool) {
        let task = self.running.pop().expect("a task runs");
        let finish = self.finishes.last_mut().expect("the outermost never closes");
        self.has_ended[task] = true;
        match is_future {
            true => finish.futures.push(task),
            false => self.holders[task] = *finish.bag.get_or_insert(task),
        }
    }

    pub fn open_finish(&mut self) {
        self.finishes.push(Finish::default());
    }

    pub fn close_finish(&mut self) {
        let Finish { bag, futures } = self.finishes.pop().expect("one is open");
        futures.into_iter().chain(bag).for_each(|task| self.join(task));
    }

    /// Only the first join of a task counts. So with futures, tasks may seem parallel that are not.
    pub fn join(&mut self, task: TaskId) {
        if self.holders[task] == task {
            self.holders[task] = self.current();
        }
    }

    /// The root of its P-bag, if the task is in one.
    pub fn parallel_bag(&mut self, mut task: TaskId) -> Option<TaskId> {
        while self.holders[task] != task {
            self.holders[task] = self.holders[self.holders[task]];
            task = self.holders[task];
        }
        self.has_ended[task].then_some(task)
    }

    /// Whether nothing that is yet to run can be parallel with anything so far.
    pub fn are_all_serial(&self) -> bool {
        let is_empty = |it: &Finish| it.bag.is_none() && it.futures.is_empty();
        self.running.len() == 1 && self.finishes.iter().all(is_empty)
    }
}
