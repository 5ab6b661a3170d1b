//! Compares what a run does with what the stored trace showed.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use seqc_trace::{Landmark, Stretch};

/// A stored trace. A context in which no step was shown has no stretch in it.
pub struct Guide<'a> {
    stretches: &'a [Stretch],
    /// Whatever else a run passes may be something that traces did not show then.
    known: FxHashSet<&'a Landmark>,
}

/// How far a run has come in the stored trace.
#[derive(Clone, Default)]
pub struct Bearing<'a> {
    /// How many stretches it has entered.
    pub stretches: usize,
    /// How often it has yet to pass each landmark of the last of those.
    owed: Rc<HashMap<&'a Landmark, usize>>,
    /// The sum of those.
    pub missing: usize,
    /// Whether that stretch is of the task that runs.
    is_owing: bool,
}

/// What it says of a run that it passes a landmark.
pub enum Sighting {
    Expected,
    Unexpected,
    Unknown,
}

impl<'a> Guide<'a> {
    pub fn new(stretches: &'a [Stretch]) -> Guide<'a> {
        Guide { stretches, known: stretches.iter().flat_map(|it| &it.landmarks).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// The ways to start a context of `task`, the likelier first: with the next stretch, or as one that showed nothing.
    pub fn enter(
        &self,
        bearing: &Bearing<'a>,
        task: &str,
        contexts_left: usize,
    ) -> Vec<Bearing<'a>> {
        let (entered, ahead) = self.stretches.split_at(bearing.stretches);
        let is_owing = entered.last().is_some_and(|it| it.task == task);
        let staying = Bearing { is_owing, ..bearing.clone() };
        let Some(next) = ahead.first().filter(|it| it.task == task) else { return vec![staying] };
        let entering = Bearing {
            stretches: bearing.stretches + 1,
            owed: Rc::new(next.landmarks.iter().counts()),
            missing: next.landmarks.len(),
            is_owing: true,
        };
        [entering].into_iter().chain((contexts_left > ahead.len()).then_some(staying)).collect()
    }

    pub fn pass(&self, bearing: &mut Bearing<'a>, landmark: &Landmark) -> Sighting {
        let Some(&landmark) = self.known.get(landmark) else { return Sighting::Unknown };
        if !bearing.is_owing || bearing.owed.get(landmark).is_none_or(|&times| times == 0) {
            return Sighting::Unexpected;
        }
        Rc::make_mut(&mut bearing.owed).entry(landmark).and_modify(|times| *times -= 1);
        bearing.missing -= 1;
        Sighting::Expected
    }
}
