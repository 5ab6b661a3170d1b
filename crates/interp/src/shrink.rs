//! Makes a failing schedule shorter, and gives it fewer switches, for a person to read.

use std::collections::BTreeSet;
use std::ops::Range;

use seqc_ir::{Program, Property, TaskPath};

use crate::machine::Machine;
use crate::player::Player;
use crate::replay::Replayer;
use crate::{Schedule, Segment};

/// Tries simpler schedules, and keeps those that still fail. `should_stop` is asked at each instruction.
pub fn shrink(
    program: &Program,
    properties: &[Property],
    schedule: Schedule,
    should_stop: &dyn Fn() -> bool,
) -> Schedule {
    let machine = &Machine::new(program, properties);
    let mut shrinker = Shrinker { machine, should_stop, best: schedule.segments };
    shrinker.drop_bystanders();
    loop {
        let before = shrinker.cost();
        shrinker.each_stint(without_rest_of_task);
        shrinker.each_stint(joined_to_previous);
        shrinker.each_stint(joined_to_next);
        shrinker.each_stint(without_stint);
        shrinker.each_stint(without_choices);
        if shrinker.cost() == before {
            return Schedule { segments: shrinker.best };
        }
    }
}

/// The segments of a maximal run of one task.
type Stint = Range<usize>;

struct Shrinker<'a> {
    machine: &'a Machine<'a>,
    should_stop: &'a dyn Fn() -> bool,
    best: Vec<Segment>,
}

impl Shrinker<'_> {
    /// No edit raises this.
    fn cost(&self) -> (usize, usize, usize) {
        let choices = self.best.iter().map(|segment| segment.choices.len()).sum();
        (self.best.len(), self.best.chunk_by(|a, b| a.task == b.task).count(), choices)
    }

    /// Takes as much of `segments` as it needs to fail, if it does.
    fn accept(&mut self, segments: Vec<Segment>) -> bool {
        // To copy a segment counts as an instruction.
        if segments.iter().any(|_| (self.should_stop)()) {
            return false;
        }
        let mut schedule = Schedule { segments };
        let mut player = Player::new(self.machine, self.should_stop);
        let tasks = schedule.segments.iter().map(|segment| &segment.task);
        let fails = player.play(tasks, &mut Replayer::new(&schedule, None)).is_ok();
        let is_better = fails && player.assumed.is_empty() && !schedule.segments.is_empty();
        if is_better {
            schedule.segments.truncate(player.segment + 1);
            self.best = schedule.segments;
        }
        is_better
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
