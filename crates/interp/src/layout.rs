//! Where a frame keeps its variables, and when their values no longer matter.
//!
//! Variables that are never live together share a slot, so a frame stays small however many temporaries there are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

/// The instructions that mention one variable.
#[derive(Clone, Default)]
pub struct Mentions {
    pub reads: Vec<usize>,
    /// Those that replace its whole value.
    pub writes: Vec<usize>,
}

pub struct Layout {
    /// Each variable's slot, if it needs one.
    pub slots: Vec<Option<usize>>,
    /// The first variable in each slot.
    pub first_owners: Vec<usize>,
    /// For each instruction and slot, whether what the slot holds may yet be read.
    live: FixedBitSet,
    /// The same, for loop counters alone.
    counting: FixedBitSet,
}

impl Layout {
    /// The first `params` variables get the first slots. Those from `counters` on count the trips of loops.
    pub fn new(
        predecessors: &[Vec<usize>],
        variables: &[Mentions],
        params: usize,
        counters: usize,
    ) -> Layout {
        let mut extents = Vec::new();
        visit_live_ranges(predecessors, variables, |variable, live| {
            let entry = (variable < params).then_some(&0);
            let held = live.iter().chain(&variables[variable].writes).chain(entry);
            extents.extend(held.clone().min().zip(held.max()).map(|(a, z)| (*a, variable, *z)));
        });
        extents.sort_unstable();

        let (mut slots, mut first_owners) = (vec![None; variables.len()], Vec::new());
        let mut busy_until: BinaryHeap<Reverse<(usize, usize)>> = BinaryHeap::new();
        for (first, variable, last) in extents {
            let slot = match busy_until.peek() {
                Some(&Reverse((end, slot))) if end < first => {
                    busy_until.pop();
                    slot
                }
                _ => {
                    first_owners.push(variable);
                    first_owners.len() - 1
                }
            };
            busy_until.push(Reverse((last, slot)));
            slots[variable] = Some(slot);
        }

        let width = first_owners.len();
        let mut live = FixedBitSet::with_capacity(predecessors.len() * width);
        let mut counting = live.clone();
        visit_live_ranges(predecessors, variables, |variable, range| {
            if let Some(slot) = slots[variable] {
                range.iter().for_each(|pc| live.insert(pc * width + slot));
                counting.extend(
                    range.iter().filter(|_| variable >= counters).map(|pc| pc * width + slot),
                );
            }
        });
        Layout { slots, first_owners, live, counting }
    }

    pub fn is_counting(&self, pc: usize, slot: usize) -> bool {
        self.counting[pc * self.first_owners.len() + slot]
    }

    pub fn is_live(&self, pc: usize, slot: usize) -> bool {
        self.live[pc * self.first_owners.len() + slot]
    }
}

/// Calls `f` on each variable and the instructions from which it may be read before it is replaced.
fn visit_live_ranges(
    predecessors: &[Vec<usize>],
    variables: &[Mentions],
    mut f: impl FnMut(usize, &[usize]),
) {
    // The variable whose walk has last passed, or must not pass, each instruction.
    let mut closed_to = vec![usize::MAX; predecessors.len()];
    for (variable, Mentions { reads, writes }) in variables.iter().enumerate() {
        reads.iter().chain(writes).for_each(|&pc| closed_to[pc] = variable);
        let (mut live, mut next) = (reads.clone(), 0);
        while let Some(&pc) = live.get(next) {
            for &before in &predecessors[pc] {
                if std::mem::replace(&mut closed_to[before], variable) != variable {
                    live.push(before);
                }
            }
            next += 1;
        }
        f(variable, &live);
    }
}
