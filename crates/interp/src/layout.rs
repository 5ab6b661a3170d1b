//! Where a frame keeps its variables, and when their values no longer matter.
//!
//! Variables that are never live together share a slot, so a frame stays small however many temporaries there are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use seqc_ir::checkpoint;

/// Liveness takes a step for each variable at each instruction where it is live. After this many in one procedure,
/// a variable that takes more than [`SHORT_LIFE`] counts as live throughout, which keeps the work linear.
const EXACT_STEPS: usize = 1 << 23;
const SHORT_LIFE: usize = 64;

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
    /// For each slot, the live ranges of its variables, in order.
    ranges: Vec<Vec<(Range<usize>, usize)>>,
}

impl Layout {
    /// The first `params` variables get the first slots.
    pub fn new(predecessors: &[Vec<usize>], variables: &[Mentions], params: usize) -> Layout {
        let live = live_ranges(predecessors, variables);
        let extent = |variable: usize| {
            let ends = live[variable].iter().flat_map(|range| [range.start, range.end - 1]);
            let writes = variables[variable].writes.iter().copied();
            let held = ends.chain(writes).chain((variable < params).then_some(0));
            Some((held.clone().min()?, variable, held.max()?))
        };
        let mut extents: Vec<_> = (0..variables.len()).filter_map(extent).collect();
        extents.sort_unstable();

        let mut slots = vec![None; variables.len()];
        let (mut first_owners, mut ranges) = (Vec::new(), Vec::new());
        let mut free_from: BinaryHeap<Reverse<(usize, usize)>> = BinaryHeap::new();
        for (first, variable, last) in extents {
            if free_from.peek().is_none_or(|&Reverse((end, _))| end > first) {
                free_from.push(Reverse((0, ranges.len())));
                first_owners.push(variable);
                ranges.push(Vec::new());
            }
            let Reverse((_, slot)) = free_from.pop().expect("a slot is free");
            free_from.push(Reverse((last + 1, slot)));
            slots[variable] = Some(slot);
            ranges[slot].extend(live[variable].iter().map(|range| (range.clone(), variable)));
        }
        Layout { slots, first_owners, ranges }
    }

    /// The variable in `slot` that may yet be read from `pc` on, if there is one.
    pub fn live_variable(&self, pc: usize, slot: usize) -> Option<usize> {
        let ranges = &self.ranges[slot];
        let (range, variable) = ranges.get(ranges.partition_point(|(it, _)| it.end <= pc))?;
        range.contains(&pc).then_some(*variable)
    }
}

/// For each variable, the instructions from which it may be read before it is replaced.
fn live_ranges(predecessors: &[Vec<usize>], variables: &[Mentions]) -> Vec<Vec<Range<usize>>> {
    // The variable whose walk has last passed, or must not pass, each instruction.
    let mut closed_to = vec![usize::MAX; predecessors.len()];
    let mut steps_left = EXACT_STEPS;
    let walk = |(variable, Mentions { reads, writes }): (usize, &Mentions)| {
        reads.iter().chain(writes).for_each(|&pc| closed_to[pc] = variable);
        let (mut live, mut pending) = (Vec::new(), reads.clone());
        while let Some(pc) = pending.pop() {
            checkpoint();
            steps_left = steps_left.saturating_sub(1);
            if steps_left == 0 && live.len() > SHORT_LIFE {
                return Vec::from_iter(Some(0..predecessors.len()));
            }
            live.push(pc);
            let is_new =
                |&&it: &&usize| std::mem::replace(&mut closed_to[it], variable) != variable;
            pending.extend(predecessors[pc].iter().filter(is_new));
        }
        live.sort();
        live.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..run[run.len() - 1] + 1).collect()
    };
    variables.iter().enumerate().map(walk).collect()
}
