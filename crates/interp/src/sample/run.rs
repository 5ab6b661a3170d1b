//! One random run.
//!
//! A segment that cannot complete is taken back if it has changed nothing but its own task, which then tries again
//! later. Under preemption, that is nearly every such segment.

use std::collections::VecDeque;

use seqc_ir::{Scope, TaskPath};

use super::Dice;
use super::queue::Queue;
use crate::describe::{ByPath, Describe};
use crate::eval::{Eval, Home, NoValue};
use crate::machine::{Effect, Machine, Stop};
use crate::player::MAX_STEPS;
use crate::race::Footprint;
use crate::shared::Shared;
use crate::state::{Phase, State, Task};
use crate::value::Value;
use crate::{Scalar, Schedule, Segment};

/// How many sleeping tasks are looked at between two segments, unless no other task can run.
const POLLS: usize = 3;
/// How often a segment that chooses values is tried in one state.
const ATTEMPTS: u32 = 32;
/// So many tasks that running them all to their end is seldom worth the time.
const CROWD: usize = 200;
/// Bounds the memory of a run.
const MAX_TASKS: usize = 1 << 17;

pub enum Outcome {
    Bug,
    /// The run cannot go on.
    Over,
    /// A higher limit might have taken it further.
    TooLong,
}

enum SegmentEnd {
    Complete,
    Fails,
    Discarded,
    Endless,
}

/// What it takes to undo a segment.
#[derive(Default)]
struct Undo {
    /// The task as it was, or `None` if the segment cannot be undone.
    task: Option<Shared<Task>>,
    unchosen: Vec<(Home, Value)>,
    stood_at: Option<Footprint>,
}

#[derive(Default)]
struct Member {
    path: TaskPath,
    /// After how many segments it last tried one in vain, and how often it has done so there.
    setbacks: (usize, u32),
}

pub struct Run<'a> {
    machine: &'a Machine<'a>,
    dice: &'a mut Dice,
    should_stop: &'a dyn Fn() -> bool,
    state: State,
    /// The tasks in order of posting, which gives them their numbers here.
    members: Vec<Member>,
    queue: Queue,
    /// The tasks that could not go on when last tried.
    asleep: VecDeque<usize>,
    /// Who ran each segment.
    history: Vec<usize>,
    /// The values chosen, each with the position of its segment.
    choices: Vec<(usize, (String, Scalar))>,
    /// The work done, in instructions.
    pub steps: usize,
    /// The work that had been done at the latest post.
    steps_at_post: usize,
    limit: usize,
    /// Whether a task was left for good in a segment that took too long.
    has_left_task: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        dice: &'a mut Dice,
        mut queue: Queue,
        limit: usize,
        should_stop: &'a dyn Fn() -> bool,
    ) -> Run<'a> {
        queue.start();
        Run {
            machine,
            dice,
            should_stop,
            state: machine.start(),
            members: vec![Member::default()],
            queue,
            asleep: VecDeque::new(),
            history: Vec::new(),
            choices: Vec::new(),
            steps: 0,
            steps_at_post: 0,
            limit,
            has_left_task: false,
        }
    }

    pub fn play(&mut self) -> Outcome {
        match self.run_until_idle(&mut Undo::default()) {
            SegmentEnd::Complete => {}
            SegmentEnd::Fails => return Outcome::Bug,
            SegmentEnd::Discarded => return Outcome::Over,
            SegmentEnd::Endless => return Outcome::TooLong,
        }
        while self.steps < self.limit
            && self.members.len() < MAX_TASKS
            && !(self.should_stop)()
            && let Some(member) = self.pick()
        {
            if let Some(outcome) = self.take_turn(member) {
                return outcome;
            }
        }
        match self.machine.deadlock(&self.state) {
            Ok(Some(_)) => Outcome::Bug,
            _ if self.steps >= self.limit || self.has_left_task => Outcome::TooLong,
            _ => Outcome::Over,
        }
    }

    /// Whether it posted a crowd of tasks, and then went on for longer than that took.
    pub fn has_settled(&self) -> bool {
        self.members.len() > CROWD && self.steps > 2 * self.steps_at_post
    }

    pub fn segments(&self) -> usize {
        self.history.len()
    }

    pub fn schedule(self) -> Schedule {
        let segment =
            |&member: &usize| Segment { task: self.members[member].path.clone(), choices: vec![] };
        let mut segments: Vec<Segment> = self.history.iter().map(segment).collect();
        // The set-up may fail before any task has run.
        segments.resize_with(segments.len().max(1), Segment::default);
        self.choices.into_iter().for_each(|(at, choice)| segments[at].choices.push(choice));
        Schedule { segments }
    }

    fn pick(&mut self) -> Option<usize> {
        (0..self.asleep.len().min(POLLS)).for_each(|_| self.poll());
        let mut unpolled = self.asleep.len();
        loop {
            match self.queue.pop() {
                Some(member) if self.may_run(member) => return Some(member),
                Some(member) => self.asleep.push_back(member),
                None => {
                    unpolled = unpolled.checked_sub(1)?;
                    self.steps += 1;
                    self.poll();
                }
            }
        }
    }

    fn poll(&mut self) {
        match self.asleep.pop_front() {
            Some(member) if self.may_run(member) => self.queue.wake(member),
            member => self.asleep.extend(member),
        }
    }

    fn may_run(&self, member: usize) -> bool {
        self.members[member].setbacks != (self.history.len(), ATTEMPTS)
            && !matches!(self.machine.wait(&self.state, self.task(member)), Ok(Some(_)))
    }

    fn task(&self, member: usize) -> usize {
        self.state.find(&self.members[member].path).expect("it has been posted")
    }

    /// Runs one segment. Gives the outcome if that ends the run.
    fn take_turn(&mut self, member: usize) -> Option<Outcome> {
        let (task, earlier_choices) = (self.task(member), self.choices.len());
        let before = self.state.tasks[task].clone();
        self.steps += before.stack.len() + before.path.0.len();
        let mut undo = Undo { task: Some(before), ..Undo::default() };
        self.history.push(member);
        self.state.resume(task);
        let is_endless = match self.run_until_idle(&mut undo) {
            SegmentEnd::Complete if self.state.tasks[task].has_ended() => return None,
            SegmentEnd::Complete => {
                self.queue.pause(member);
                return None;
            }
            SegmentEnd::Fails => return Some(Outcome::Bug),
            end => matches!(end, SegmentEnd::Endless),
        };
        let Some(before) = undo.task else {
            return Some(if is_endless { Outcome::TooLong } else { Outcome::Over });
        };

        self.history.pop();
        let has_chosen = self.choices.len() > earlier_choices;
        self.choices.truncate(earlier_choices);
        (self.state.tasks[task], self.state.phase) = (before, Phase::Idle);
        self.state.pending.edit().extend(undo.stood_at);
        for (home, value) in undo.unchosen {
            self.machine.replace(&mut self.state, &home, value);
        }
        let (now, setbacks) = (self.history.len(), &mut self.members[member].setbacks);
        let attempts = if setbacks.0 == now { setbacks.1 + 1 } else { 1 };
        *setbacks = (now, if has_chosen { attempts } else { ATTEMPTS });
        self.has_left_task |= is_endless;
        self.asleep.extend((!is_endless).then_some(member));
        None
    }

    fn run_until_idle(&mut self, undo: &mut Undo) -> SegmentEnd {
        let machine = self.machine;
        for step in 1..MAX_STEPS.min(self.limit / 2) {
            if self.state.phase == Phase::Idle {
                return SegmentEnd::Complete;
            }
            if step % 1024 == 0 && (self.should_stop)() {
                break;
            }
            self.steps += 1;
            match machine.effect(&mut Eval::new(machine, &self.state, self.state.current)) {
                Ok(effect) => {
                    self.note(&effect, undo);
                    machine.apply(&mut self.state, effect);
                }
                Err(Stop::Fails(_)) => return SegmentEnd::Fails,
                Err(Stop::NoValue(NoValue::Needs(unknown))) => {
                    let value = self.dice.throw(&unknown.domain, &self.state);
                    let segment = self.history.len().saturating_sub(1);
                    self.choices.push((segment, (ByPath.unknown(&unknown), value.clone())));
                    let open =
                        machine.replace(&mut self.state, &unknown.home, Value::Scalar(value));
                    if !matches!(&unknown.home, Home::Var { var, .. } if var.scope() != Scope::Global)
                    {
                        undo.unchosen.push((unknown.home, open));
                    }
                }
                Err(_) => return SegmentEnd::Discarded,
            }
        }
        SegmentEnd::Endless
    }

    fn note(&mut self, effect: &Effect, undo: &mut Undo) {
        match effect {
            Effect::Write(location, _) | Effect::Lock(location) | Effect::Unlock(location) => {
                // Keeping the old task would copy a whole map, which in a crowd may have a cell for each task.
                let is_costly = !location.keys.is_empty() && self.members.len() > CROWD;
                undo.task.take_if(|_| location.var.scope() == Scope::Global || is_costly);
            }
            Effect::Post(..) => {
                let path = self.state.tasks[self.state.current].next_child();
                self.steps += path.0.len();
                self.steps_at_post = self.steps;
                self.members.push(Member { path, ..Member::default() });
                self.queue.start();
                undo.task = None;
            }
            Effect::Stand(_) => undo.task = None,
            Effect::Pass(footprint) => undo.stood_at = Some(footprint.clone()),
            _ => {}
        }
    }
}
