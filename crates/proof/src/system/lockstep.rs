//! The schedules in which threads take turns, a trip of a loop each. They reach a hazard if any schedule does.
//!
//! On its turn a thread moves or passes. One that passes *sleeps* until another takes a step that does not commute with its
//! own, since a schedule in which it moves before that is the same as one in which it has not passed (Godefroid's sleep sets;
//! Farzan, Klumpp and Podelski, PLDI 2022, have them keep threads in lockstep).

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use seqc_ir::checkpoint;
use seqc_logic::Term;

use super::constants::{Constants, constants_after, keep_common, substitution};
use super::dependence::Dependence;
use super::{Step, System, Unsupported};

const MAX_TURNS: usize = 40_000;

/// For the head of each loop at which a turn ends, after how many trips. Any choice is sound.
pub type Pace = BTreeMap<u32, u32>;

/// All that decides who moves next.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Turn {
    /// By thread.
    pub places: Vec<u32>,
    /// There is none between two rounds.
    pub mover: Option<usize>,
    /// How many trips of its loop the mover has made in this turn.
    pub trips: u32,
    asleep: BTreeSet<usize>,
}

/// What happens at a turn.
#[derive(Default)]
pub struct Moves<'a> {
    /// They hold each time that the turn comes.
    pub constants: Constants,
    /// Each with the position of the turn that follows.
    pub steps: Vec<(&'a Step, usize)>,
    /// That of the turn after a pass, unless the thread would sleep for ever, and nothing fail.
    pub pass: Option<usize>,
}

pub struct Schedules<'a> {
    system: &'a System,
    pace: &'a Pace,
    dependence: Dependence<'a>,
    /// From the first.
    pub turns: IndexMap<Turn, Moves<'a>>,
    open: BTreeSet<usize>,
}

impl<'a> Schedules<'a> {
    pub fn of(system: &'a System, pace: &'a Pace) -> Result<Schedules<'a>, Unsupported> {
        let (turns, open) = Default::default();
        let mut all = Schedules { system, pace, dependence: Dependence::of(system), turns, open };
        let first = Turn { places: Vec::new(), mover: None, trips: 0, asleep: BTreeSet::new() };
        all.reach(first, constants_after(&system.start, &BTreeMap::new()))?;
        while let Some(position) = all.open.pop_first() {
            checkpoint();
            all.expand(position)?;
        }
        Ok(all)
    }

    fn expand(&mut self, position: usize) -> Result<(), Unsupported> {
        let (turn, Moves { constants, .. }) = self.turns.get_index(position).expect("it is there");
        let (turn, constants) = (turn.clone(), constants.clone());
        let next = turn.mover.map_or(0, |it| it + 1);
        let passed = Turn {
            mover: Some(next).filter(|&it| it < turn.places.len()),
            trips: 0,
            ..turn.clone()
        };
        let (mut pass, mut steps) = (Some(passed.clone()), Vec::new());
        if let Some(mover) = turn.mover.filter(|it| !turn.asleep.contains(it)) {
            let (from, known) = (turn.places[mover], substitution(&constants));
            let mut asleep = turn.asleep.clone();
            asleep.retain(|&it| self.dependence.commute(from, turn.places[it]));
            for step in self.dependence.steps_from[from as usize].clone() {
                if known.apply(step.guard) != Term::FALSE {
                    let (repeats, asleep) = (step.to <= from, asleep.clone());
                    let after = match self.pace.get(&step.to) {
                        None => Turn { asleep, ..turn.clone() },
                        Some(&pace) if repeats && turn.trips + 1 < pace => {
                            Turn { trips: turn.trips + 1, asleep, ..turn.clone() }
                        }
                        Some(_) => Turn { asleep, ..passed.clone() },
                    };
                    steps.push((step, self.reach(after, constants_after(step, &constants))?));
                }
            }
            if !steps.is_empty() {
                pass.take_if(|_| !self.dependence.may_matter_without(mover, &turn.places));
                pass.iter_mut().for_each(|it| _ = it.asleep.insert(mover));
            }
        }
        let pass = pass.map(|it| self.reach(it, constants)).transpose()?;
        let moves = &mut self.turns[position];
        (moves.steps, moves.pass) = (steps, pass);
        Ok(())
    }

    /// `turn` gets its places from `constants`.
    fn reach(&mut self, mut turn: Turn, constants: Constants) -> Result<usize, Unsupported> {
        let places =
            self.system.threads.iter().map(|it| Some(constants.get(&it.pc)?.as_const()? as u32));
        turn.places = places.collect::<Option<_>>().ok_or(Unsupported(
            "a thread that is created only on a condition cannot run in lockstep",
        ))?;
        let entry = self.turns.entry(turn);
        let position = entry.index();
        let moves = entry.or_insert_with(|| {
            self.open.insert(position);
            Moves { constants: constants.clone(), ..Moves::default() }
        });
        if keep_common(&mut moves.constants, &constants) {
            self.open.insert(position);
        }
        (position < MAX_TURNS)
            .then_some(position)
            .ok_or(Unsupported("the threads have too many schedules"))
    }
}
