//! One random run: which task goes next, and when to give up.

use std::collections::VecDeque;

use fastrand::Rng;

use super::archive::Archive;
use super::execution::{Execution, Member, site_of};
use super::queue::Queue;
use super::runner::{CROWD, Obstacle, Runner, Turn};
use crate::machine::Wait;

/// How many sleeping tasks are looked at after a visible segment, unless no other task can run.
const POLLS: usize = 3;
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
    archive: &'r mut Archive,
    pub execution: Execution,
    queue: Queue,
    /// Whether a task that waits for another lends it its turns.
    lends: bool,
    /// The tasks that could not go on when last tried.
    asleep: VecDeque<Member>,
    /// How many segments were visible to other tasks.
    epoch: u64,
    /// For each task, in which epoch it last tried a segment in vain, and how often it has done so there.
    setbacks: Vec<(u64, u32)>,
    pub segments: usize,
    /// The runner's work at the start, and at the latest post.
    started: u64,
    posted: u64,
    /// Whether a task was left for good in a segment that took too long.
    has_left_task: bool,
}

impl<'r, 'a> Run<'r, 'a> {
    /// A run that goes on from `execution`, with a queue that is still empty.
    pub fn new(
        runner: &'r mut Runner<'a>,
        archive: &'r mut Archive,
        execution: Execution,
        mut queue: Queue,
        rng: &mut Rng,
    ) -> Run<'r, 'a> {
        runner.dice.load();

        // Most bugs take few tasks, which among many would seldom meet.
        let (members, cast) = (execution.members(), 1 << rng.u32(..5));
        for member in 0..members {
            let is_likely = member == 0 || execution.latest.contains(&member);
            let is_cast = is_likely && rng.u32(..4) > 0 || rng.usize(..members) < cast;
            if is_cast { queue.start() } else { queue.bench() }
        }
        Run {
            started: runner.work,
            posted: runner.work,
            runner,
            archive,
            execution,
            queue,
            lends: rng.u32(..4) < if members > CROWD { 3 } else { 1 },
            asleep: VecDeque::new(),
            epoch: 0,
            setbacks: vec![(0, 0); members],
            segments: 0,
            has_left_task: false,
        }
    }

    /// Goes on for about `limit` instructions, or if it `is_scouting`, only until it has settled.
    pub fn play(&mut self, limit: u64, is_scouting: bool) -> Outcome {
        if let Some(outcome) = outcome_of(self.runner.set_up(&mut self.execution, limit / 2)) {
            return outcome;
        }
        let end = self.runner.work + limit;
        while self.runner.work < end
            && self.execution.members() < MAX_TASKS
            && !(is_scouting && self.has_settled())
            && !self.runner.is_stopped()
            && let Some(member) = self.pick()
        {
            let lent_to = self.borrower(member);
            let running = lent_to.unwrap_or(member);
            let turn = self.runner.take_turn(&mut self.execution, running, limit / 2);
            if let Some(outcome) = outcome_of(turn) {
                return outcome;
            }
            match turn {
                Turn::TakenBack(obstacle) => self.set_back(running, obstacle),
                _ => self.move_on(),
            }
            match (turn, site_of(self.execution.task(member))) {
                _ if lent_to.is_some() => self.queue.keep(member),
                (Turn::TakenBack(Obstacle::Endless), _) | (_, None) => {}
                (Turn::TakenBack(Obstacle::Chance), _) => self.queue.keep(member),
                (Turn::TakenBack(_), _) => self.asleep.push_back(member),
                (_, Some(site)) => self.queue.pause(member, site),
            }
        }
        match self.runner.machine.deadlock(&self.execution.state) {
            Ok(Some(_)) => Outcome::Bug,
            _ if self.runner.work >= end || self.has_left_task => Outcome::TooLong,
            _ => Outcome::Over,
        }
    }

    /// Whether it has posted a crowd of tasks, and did so lately.
    pub fn is_posting(&self) -> bool {
        self.execution.members() > CROWD && !self.has_settled()
    }

    /// Whether it posted a crowd of tasks, and then went on for a good part of the time that took.
    pub fn has_settled(&self) -> bool {
        self.execution.members() > CROWD
            && self.runner.work - self.posted > (self.posted - self.started) / 4
    }

    fn move_on(&mut self) {
        self.segments += 1;
        while self.queue.members() < self.execution.members() {
            self.queue.start();
            self.setbacks.push((0, 0));
            self.posted = self.runner.work;
        }
        if self.runner.marks.is_visible {
            self.epoch += 1;
            (0..self.asleep.len().min(POLLS)).for_each(|_| self.poll());
        }
        self.archive.consider(&mut self.execution, self.runner);
    }

    fn set_back(&mut self, member: Member, obstacle: Obstacle) {
        let (epoch, attempts) = self.setbacks[member];
        let attempts = if epoch == self.epoch { attempts + 1 } else { 1 };
        self.setbacks[member] =
            (self.epoch, if obstacle == Obstacle::Chance { attempts } else { ATTEMPTS });
        self.has_left_task |= obstacle == Obstacle::Endless;
    }

    /// The next task that can run, or can lend its turn.
    fn pick(&mut self) -> Option<Member> {
        let mut unpolled = self.asleep.len();
        loop {
            match self.queue.pop() {
                Some(member) if self.execution.task(member).has_ended() => {}
                Some(member) if self.may_run(member) || self.borrower(member).is_some() => {
                    return Some(member);
                }
                Some(member) => self.asleep.push_back(member),
                None => {
                    unpolled = unpolled.checked_sub(1)?;
                    self.poll();
                }
            }
        }
    }

    fn poll(&mut self) {
        self.runner.work += 1;
        match self.asleep.pop_front() {
            Some(member) if self.execution.task(member).has_ended() => {}
            Some(member) if self.may_run(member) => self.queue.wake(member),
            member => self.asleep.extend(member),
        }
    }

    fn wait(&self, member: Member) -> Option<Wait> {
        let task = self.execution.position(member);
        self.runner.machine.wait(&self.execution.state, task).ok()?
    }

    fn may_run(&self, member: Member) -> bool {
        self.setbacks[member] != (self.epoch, ATTEMPTS) && self.wait(member).is_none()
    }

    /// The task whose mutex or end `member` waits for, if that one is to run in its place.
    fn borrower(&self, member: Member) -> Option<Member> {
        let wait = self.lends.then(|| self.wait(member))??;
        let (Wait::Mutex(_, other) | Wait::End(Some(other))) = wait else { return None };
        let other = self.execution.member_at(self.execution.state.find(&other)?);
        (!self.execution.task(other).has_ended() && self.may_run(other)).then_some(other)
    }
}

/// How a turn ends the run, if it does.
fn outcome_of(turn: Turn) -> Option<Outcome> {
    match turn {
        Turn::Complete | Turn::TakenBack(_) => None,
        Turn::Fails => Some(Outcome::Bug),
        Turn::Stuck(Obstacle::Endless) => Some(Outcome::TooLong),
        Turn::Stuck(_) => Some(Outcome::Over),
    }
}
