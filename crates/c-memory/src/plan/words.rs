//! What the leak check reads.

use seqc_ir::{Program, Stmt};

use super::Plan;
use super::runs::{Multiplicity, Tasks};
use super::uses::Use;
use crate::ObjectId;
use crate::analysis::{Target, cell_bytes};
use crate::interval::Interval;
use crate::leaks::{LeakEvent, Words};
use crate::placeholder::Effect;
use crate::slice::Slice;

impl Plan<'_> {
    /// Those of `words` that fit into the object.
    pub fn starts_of(&self, object: ObjectId, words: &Words) -> Option<Interval> {
        words.starts.clip(0, self[object].arena.capacity - cell_bytes(&words.plane, &words.ty))
    }

    pub(super) fn uses_of_leak_check(&self, program: &Program, runs: &[Multiplicity]) -> Vec<Use> {
        if self.holdings.words.is_empty() {
            return Vec::new();
        }
        let checks = |stmt: &Stmt| {
            matches!(
                self.facts.memory.placeholders.effect(stmt),
                Some((Effect::Leak(LeakEvent::Check { .. }), _))
            )
        };
        let mut tasks = Tasks::None;
        program
            .procs
            .iter()
            .zip(runs)
            .filter(|(proc, _)| proc.any(checks))
            .for_each(|(_, runs)| tasks.add(runs.tasks));
        let read = |object, words: &Words| {
            let slice = Slice {
                starts: self.starts_of(object, words)?,
                width: cell_bytes(&words.plane, &words.ty),
            };
            let targets = vec![Target { object, bases: Interval::ZERO, slice, alignment: 1 }];
            Some(Use {
                plane: words.plane.clone(),
                targets,
                reads: Some(words.ty.clone()),
                tasks,
                ..Use::default()
            })
        };
        let all = self
            .holdings
            .words
            .iter()
            .flat_map(|(&id, words)| words.iter().map(move |it| (id, it)));
        all.filter_map(|(object, words)| read(object, words)).collect()
    }
}
