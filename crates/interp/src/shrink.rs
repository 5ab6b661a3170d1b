//! Makes a failing schedule shorter, and gives it fewer switches, for a person to read.

use std::collections::BTreeSet;
use std::ops::Range;

use seqc_ir::{Claim, Prepared, Span, TaskPath};

use crate::machine::Machine;
use crate::player::{Ending, Player};
use crate::replay::Replayer;
use crate::{Budget, Finding, Schedule, Scheduler, Segment, explore};

/// The search for a schedule with still fewer switches keeps at most this many states.
const MAX_STATES: usize = 1_000;

/// Tries simpler schedules, and keeps those that fail in the same place. `should_stop` is asked at each instruction.
pub fn shrink(program: &Prepared, schedule: Schedule, should_stop: &dyn Fn() -> bool) -> Schedule {
    let machine = &Machine::new(program);
    let Some((failure, _)) = failure_of(machine, &schedule, should_stop) else { return schedule };
    let mut shrinker = Shrinker { machine, should_stop, failure, best: schedule.segments };
    shrinker.drop_bystanders();
    shrinker.edit();
    // No single edit may lead to an order that takes fewer contexts.
    while let contexts @ 2.. = stints(&shrinker.best) as u32 - 1 {
        let budget = Budget { max_states: MAX_STATES, should_stop };
        let Finding::Bug(found) = explore(program, Scheduler::Contexts(contexts), budget).finding
        else {
            break;
        };
        // A lasso may come with more.
        if stints(&found.segments) > contexts as usize || !shrinker.accept(found.segments) {
            break;
        }
        shrinker.edit();
    }
    Schedule { segments: shrinker.best }
}

/// What is broken and where, or `None` for a deadlock or a lasso.
type Failure = Option<(Claim, Span)>;

/// Also gives the number of segments that it takes.
fn failure_of(
    machine: &Machine,
    schedule: &Schedule,
    should_stop: &dyn Fn() -> bool,
) -> Option<(Failure, usize)> {
    let mut player = Player::new(machine, should_stop);
    let tasks = schedule.segments.iter().map(|segment| &segment.task);
    let failure = match player.play(tasks, &mut Replayer::new(schedule, None)).ok()? {
        Ending::Fails(claim) => Some((claim, player.span(player.state.current))),
        Ending::Deadlock(_) | Ending::Lasso(_) => None,
    };
    (player.assumed.is_empty() && !schedule.segments.is_empty())
        .then_some((failure, player.segment + 1))
}

/// The segments of a maximal run of one task.
type Stint = Range<usize>;

fn stints(segments: &[Segment]) -> usize {
    segments.chunk_by(|a, b| a.task == b.task).count()
}

struct Shrinker<'a> {
    machine: &'a Machine<'a>,
    should_stop: &'a dyn Fn() -> bool,
    failure: Failure,
    best: Vec<Segment>,
}

impl Shrinker<'_> {
    /// No edit raises this.
    fn cost(&self) -> (usize, usize, usize) {
        let choices = self.best.iter().map(|segment| segment.choices.len()).sum();
        (self.best.len(), stints(&self.best), choices)
    }

    /// Takes as much of `segments` as it needs to fail, if it does.
    fn accept(&mut self, segments: Vec<Segment>) -> bool {
        // To copy a segment counts as an instruction.
        if segments.iter().any(|_| (self.should_stop)()) {
            return false;
        }
        let mut schedule = Schedule { segments };
        let found = failure_of(self.machine, &schedule, self.should_stop);
        let Some((_, length)) = found.filter(|(failure, _)| *failure == self.failure) else {
            return false;
        };
        schedule.segments.truncate(length);
        self.best = schedule.segments;
        true
    }

    fn edit(&mut self) {
        loop {
            let before = self.cost();
            for edit in [
                without_rest_of_task,
                joined_to_previous,
                joined_to_next,
                without_stint,
                without_choices,
            ] {
                self.each_stint(edit);
            }
            if self.cost() == before {
                return;
            }
        }
    }

    /// Among thousands of tasks there is no time to try each. Most often, the last few to run are the culprits.
    fn drop_bystanders(&mut self) {
        for count in [1, 2, 4, 16, 64] {
            let mut culprits = BTreeSet::new();
            for segment in self.best.iter().rev() {
                if culprits.len() < count && !segment.task.0.is_empty() {
                    culprits.insert(&segment.task.0[..]);
                }
            }
            let leads_to_one = |TaskPath(path): &TaskPath| {
                culprits.iter().any(|culprit| culprit.starts_with(path))
            };
            let kept = self.best.iter().filter(|segment| leads_to_one(&segment.task));
            let kept: Vec<Segment> = kept.cloned().collect();
            if kept.len() == self.best.len() || self.accept(kept) {
                return;
            }
        }
    }

    fn each_stint(&mut self, edit: fn(&[Segment], Stint) -> Option<Vec<Segment>>) {
        let mut start = 0;
        while start < self.best.len() && !(self.should_stop)() {
            let task = &self.best[start].task;
            let length = self.best[start..].iter().take_while(|it| it.task == *task).count();
            if !edit(&self.best, start..start + length).is_some_and(|edited| self.accept(edited)) {
                start += length;
            }
        }
    }
}

fn without_rest_of_task(segments: &[Segment], stint: Stint) -> Option<Vec<Segment>> {
    let (before, rest) = segments.split_at(stint.start);
    let others = rest.iter().filter(|segment| segment.task != rest[0].task);
    Some(before.iter().chain(others).cloned().collect())
}

fn without_stint(segments: &[Segment], stint: Stint) -> Option<Vec<Segment>> {
    Some([&segments[..stint.start], &segments[stint.end..]].concat())
}

fn joined_to_previous(segments: &[Segment], stint: Stint) -> Option<Vec<Segment>> {
    let task = &segments[stint.start].task;
    let previous = segments[..stint.start].iter().rposition(|it| it.task == *task)?;
    let mut edited = segments.to_vec();
    edited[previous + 1..stint.end].rotate_right(stint.len());
    (previous + 1 < stint.start).then_some(edited)
}

fn joined_to_next(segments: &[Segment], stint: Stint) -> Option<Vec<Segment>> {
    let task = &segments[stint.start].task;
    let between = segments[stint.end..].iter().position(|it| it.task == *task)?;
    let mut edited = segments.to_vec();
    edited[stint.start..stint.end + between].rotate_left(stint.len());
    Some(edited)
}

/// A value that a schedule lacks is the simplest.
fn without_choices(segments: &[Segment], stint: Stint) -> Option<Vec<Segment>> {
    let choosing = segments[stint.clone()].iter().any(|segment| !segment.choices.is_empty());
    let mut edited = choosing.then(|| segments.to_vec())?;
    edited[stint].iter_mut().for_each(|segment| segment.choices.clear());
    Some(edited)
}
