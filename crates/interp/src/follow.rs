//! From a verifier's witness, which gives values by position, to a schedule, which gives them by name.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use indexmap::IndexSet;
use seqc_ir::{OpenMaps, Prepared, Property, Site, StmtKind, TaskPath, Type, Witness};

use crate::describe::{ByPath, Describe};
use crate::eval::{Eval, Home, NoValue, Unknown};
use crate::machine::Machine;
use crate::player::{Player, Script};
use crate::replay::Replayer;
use crate::value::{Unchosen, Value};
use crate::{Divergence, Scalar, Schedule, Segment};

/// Runs a verifier's witness on a prepared program, and gives its schedule up to the first failure.
pub fn follow(
    program: &Prepared,
    witness: &Witness,
    should_stop: &dyn Fn() -> bool,
) -> Result<Schedule, Divergence> {
    let segment = |task: &TaskPath| Segment { task: task.clone(), ..Segment::default() };
    let mut segments: Vec<Segment> = witness.segments.iter().map(segment).collect();
    if segments.is_empty() {
        // The set-up may fail before any task has run.
        segments.push(Segment::default());
    }
    let values = witness.values.clone();
    let open_maps = OpenMaps::of(program);
    let mut follower =
        Follower { witness, open_maps, values, strangers: IndexSet::new(), segments };
    let machine = Machine::new(program);
    let mut player = Player::new(&machine, should_stop);
    if let Err(divergence) = player.play(witness.segments.iter(), &mut follower) {
        let is_lasso = machine.checks(Property::Nontermination);
        return is_lasso
            .then(|| with_more_laps(&machine, &follower.segments, should_stop))
            .flatten()
            .ok_or(divergence);
    }
    follower.segments.truncate(player.segment + 1);
    Ok(Schedule { segments: follower.segments })
}

/// A verifier's state has all its values from the start, where a player's gets them as they are read or written.
/// So that may repeat only after the lasso, which is some end of `segments`, has been run again.
fn with_more_laps(
    machine: &Machine,
    segments: &[Segment],
    should_stop: &dyn Fn() -> bool,
) -> Option<Schedule> {
    (1..segments.len()).rev().find_map(|start| {
        let mut schedule =
            Schedule { segments: [segments, &segments[start..], &segments[start..]].concat() };
        let mut player = Player::new(machine, should_stop);
        let tasks = schedule.segments.iter().map(|segment| &segment.task);
        player.play(tasks, &mut Replayer::new(&schedule, None)).ok()?;
        schedule.segments.truncate(player.segment + 1);
        Some(schedule)
    })
}

struct Follower<'a> {
    witness: &'a Witness,
    open_maps: OpenMaps,
    /// The recorded values that have not been taken.
    values: BTreeMap<(TaskPath, Site), VecDeque<i128>>,
    /// The recorded tasks that never run.
    strangers: IndexSet<i128>,
    segments: Vec<Segment>,
}

impl Follower<'_> {
    fn is_at_end(&self, player: &Player) -> bool {
        player.segment + 1 == self.segments.len()
    }

    fn take(&mut self, player: &Player, task: usize, site: Site, ty: &Type) -> Option<Scalar> {
        let path = player.state.tasks[task].path.clone();
        let value = self.values.get_mut(&(path, site))?.pop_front()?;
        if *ty != Type::Task || value == 0 {
            return Some(Scalar::constant(value, ty));
        }
        // Strangers stay distinct, as children of a task that no execution is long enough to post.
        let mut stranger = || TaskPath(vec![u32::MAX, self.strangers.insert_full(value).0 as u32]);
        Some(Scalar::Task(Some(
            self.witness.tasks.get(&value).map_or_else(&mut stranger, Clone::clone),
        )))
    }
}

impl Script for Follower<'_> {
    // Until then, the values that the waits depend on may be missing.
    const STOPS_AT_FIRST_DEADLOCK: bool = false;

    fn prepare(&mut self, player: &mut Player, task: usize) -> Option<Scalar> {
        let stmt = player.machine.next(&player.state, task).stmt()?;
        let span = stmt.span?;
        for read in self.open_maps.reads(stmt) {
            let mut eval = Eval::new(player.machine, &player.state, task);
            eval.looks_ahead = true;
            if !eval.holds(&read.happens).ok()? {
                continue;
            }
            let recorded = Some(self.take(player, task, Site::reads(span), read.cell.ty())?);
            // Inner reads have their values by now, so only this cell itself can be missing. It is not
            // chosen yet: the statement may be an assertion that is skipped.
            if let Err(NoValue::Needs(unknown)) = eval.value(&read.cell)
                && let Home::Cell(cell) = &unknown.home
            {
                let unchosen = Unchosen { range: None, recorded };
                player.state.arbitrary.set(cell, Value::Unchosen(Rc::new(unchosen)));
            }
        }
        match &stmt.kind {
            StmtKind::Havoc(var, _) if var.ty().is_scalar() => {
                self.take(player, task, Site::havoc(span), var.ty())
            }
            _ => None,
        }
    }

    fn prepare_wait(&mut self, player: &mut Player, task: usize) {
        if self.is_at_end(player) {
            self.prepare(player, task);
        }
    }

    fn knows(&self, player: &Player, _: &Unknown) -> bool {
        self.is_at_end(player)
    }

    fn arrival(&mut self, player: &Player, task: usize) -> Option<usize> {
        player.state.tasks[task].buffer.stores().first()?;
        let Scalar::Number(rank) = self.take(player, task, Site::Arrivals, &Type::Int)? else {
            return None;
        };
        self.segments[player.segment].arrival = usize::try_from(rank - 1).ok();
        self.segments[player.segment].arrival
    }

    fn choose(&mut self, player: &Player, unknown: &Unknown) -> Scalar {
        let value = unknown.recorded.clone().unwrap_or_else(|| unknown.domain.default());
        self.segments[player.segment].choices.push((ByPath.unknown(unknown), value.clone()));
        value
    }
}
