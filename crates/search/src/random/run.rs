//! One random run: which task goes next, and when to give up.

use std::collections::VecDeque;

use fastrand::Rng;
use seqc_interp::Wait;

use super::corpus::Corpus;
use super::execution::{Execution, TaskId};
use super::queue::Queue;
use super::runner::{MANY_TASKS, Obstacle, Runner, Turn};

/// How many sleeping tasks are looked at after a visible segment, unless no other task can run.
const WAKE_CHECKS: usize = 3;
/// How often a segment that chooses values is tried in one state.
const ATTEMPTS: u32 = 32;
/// Bounds the memory of a run.
const MAX_TASKS: usize = 1 << 17;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Bug,
    /// The run cannot go on.
    Over,
    /// A higher limit might have taken it further.
    TooLong,
}

pub struct Run<'r, 'a> {
    runner: &'r mut Runner<'a>,
    corpus: &'r mut Corpus,
    pub execution: Execution,
    queue: Queue,
    /// Whether a task that waits for another lends it its turns.
    inherits_priority: bool,
    /// The tasks that could not go on when last tried.
    asleep: VecDeque<TaskId>,
    /// How many segments were visible to other tasks.
    epoch: u64,
    /// For each task, in which epoch it last tried a segment in vain, and how often it has done so there.
    retries: Vec<(u64, u32)>,
    pub segments: usize,
    /// The runner's work at the start, and at the latest post.
    started: u64,
    posted: u64,
    /// Whether a task was left for good in a segment that took too long.
    has_abandoned_task: bool,
    /// With so many tasks it is thinned, if only the first has run.
    pub thins_at: Option<usize>,
}

impl<'r, 'a> Run<'r, 'a> {
    /// A run that goes on from `execution`, with a queue that is still empty.
    pub fn new(
        runner: &'r mut Runner<'a>,
        corpus: &'r mut Corpus,
        execution: Execution,
        mut queue: Queue,
        rng: &mut Rng,
    ) -> Run<'r, 'a> {
        runner.values.start_run();
        // Most bugs take few tasks, which among many would seldom meet.
        let (task_count, chosen) = (execution.task_count(), 1 << rng.u32(..5));
        for id in 0..task_count {
            let is_likely = id == 0 || execution.latest.contains(&id);
            let is_chosen = is_likely && rng.u32(..4) > 0 || rng.usize(..task_count) < chosen;
            if is_chosen { queue.start() } else { queue.start_parked() }
        }
        Run {
            started: runner.work,
            posted: runner.work,
            runner,
            corpus,
            execution,
            queue,
            inherits_priority: rng.u32(..4) < if task_count > MANY_TASKS { 3 } else { 1 },
            asleep: VecDeque::new(),
            epoch: 0,
            retries: vec![(0, 0); task_count],
            segments: 0,
            has_abandoned_task: false,
            thins_at: None,
        }
    }

    /// Goes on for about `limit` instructions, or if it `is_main_first`, only until it is past its posts.
    pub fn play(&mut self, limit: u64, is_main_first: bool) -> Outcome {
        if let Some(outcome) = outcome_of(self.runner.set_up(&mut self.execution, limit / 2)) {
            return outcome;
        }
        let end = self.runner.work + limit;
        while self.runner.work < end
            && self.execution.task_count() < MAX_TASKS
            && !(is_main_first && self.is_past_posts())
            && !self.runner.is_stopped()
            && let Some(id) = self.pick()
        {
            let blocker = self.blocker(id);
            let running = blocker.unwrap_or(id);
            let turn = self.runner.take_turn(&mut self.execution, running, limit / 2);
            if let Some(outcome) = outcome_of(turn) {
                return outcome;
            }
            match turn {
                Turn::RolledBack(obstacle) => self.note_retry(running, obstacle),
                _ => self.note_segment(),
            }
            match (turn, self.execution.task(id).site()) {
                _ if blocker.is_some() => self.queue.keep(id),
                (Turn::RolledBack(Obstacle::Endless), _) | (_, None) => {}
                (Turn::RolledBack(Obstacle::Chance), _) => self.queue.keep(id),
                (Turn::RolledBack(_), _) => self.asleep.push_back(id),
                (_, Some(site)) => self.queue.pause(id, site),
            }
            self.thin();
        }
        match self.runner.machine.deadlock(&self.execution.state) {
            Ok(Some(_)) if self.execution.dropped == 0 => Outcome::Bug,
            _ if self.runner.work >= end || self.has_abandoned_task => Outcome::TooLong,
            _ => Outcome::Over,
        }
    }

    /// Whether it posted many tasks, and then went on for a good part of the time that took.
    pub fn is_past_posts(&self) -> bool {
        self.execution.has_many_tasks()
            && self.runner.work - self.posted > (self.posted - self.started) / 4
    }

    fn thin(&mut self) {
        let count = self.execution.task_count();
        if self.thins_at.is_some_and(|it| count >= it)
            && self.execution.latest == [0; 2]
            && self.asleep.is_empty()
        {
            self.execution.thin();
            let count = self.execution.task_count();
            self.thins_at = self.thins_at.max(Some(2 * count));
            self.retries.truncate(count);
            self.queue.restart(count);
        }
    }

    fn note_segment(&mut self) {
        self.segments += 1;
        while self.retries.len() < self.execution.task_count() {
            self.queue.start();
            self.retries.push((0, 0));
            self.posted = self.runner.work;
        }
        if self.runner.coverage.is_visible {
            self.epoch += 1;
            (0..self.asleep.len().min(WAKE_CHECKS)).for_each(|_| self.try_wake());
        }
        self.corpus.consider(&mut self.execution, self.runner);
    }

    fn note_retry(&mut self, id: TaskId, obstacle: Obstacle) {
        let (epoch, attempts) = self.retries[id];
        let attempts = if epoch == self.epoch { attempts + 1 } else { 1 };
        self.retries[id] =
            (self.epoch, if obstacle == Obstacle::Chance { attempts } else { ATTEMPTS });
        self.has_abandoned_task |= obstacle == Obstacle::Endless;
    }

    /// The next task that can run, or can lend its turn.
    fn pick(&mut self) -> Option<TaskId> {
        let mut unchecked = self.asleep.len();
        loop {
            match self.queue.pop() {
                Some(id) if self.execution.task(id).has_ended() => {}
                Some(id) if self.may_run(id) || self.blocker(id).is_some() => return Some(id),
                Some(id) => self.asleep.push_back(id),
                None => {
                    unchecked = unchecked.checked_sub(1)?;
                    self.try_wake();
                }
            }
        }
    }

    fn try_wake(&mut self) {
        self.runner.work += 1;
        match self.asleep.pop_front() {
            Some(id) if self.execution.task(id).has_ended() => {}
            Some(id) if self.may_run(id) => self.queue.wake(id),
            id => self.asleep.extend(id),
        }
    }

    fn wait(&self, id: TaskId) -> Option<Wait> {
        self.runner.machine.wait(&self.execution.state, self.execution.positions[id]).ok()?
    }

    fn may_run(&self, id: TaskId) -> bool {
        self.retries[id] != (self.epoch, ATTEMPTS) && self.wait(id).is_none()
    }

    /// The task whose mutex or end `id` waits for, if that one is to run in its place.
    fn blocker(&self, id: TaskId) -> Option<TaskId> {
        let wait = self.inherits_priority.then(|| self.wait(id))??;
        let other = self.execution.id_at(self.execution.state.find(wait.task()?)?);
        (!self.execution.task(other).has_ended() && self.may_run(other)).then_some(other)
    }
}

/// How a turn ends the run, if it does.
fn outcome_of(turn: Turn) -> Option<Outcome> {
    match turn {
        Turn::Complete | Turn::RolledBack(_) => None,
        Turn::Fails => Some(Outcome::Bug),
        Turn::Stuck(Obstacle::Endless) => Some(Outcome::TooLong),
        Turn::Stuck(_) => Some(Outcome::Over),
    }
}
