//! The values that tasks leave in shared variables for each other to see.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use seqc_ir::{Program, Var};

use crate::analysis::lineage::{Lineage, TaskPhase};
use crate::analysis::range::Range;

/// Only what is there at the end of a segment counts. So a lock that is never held across a switch point is
/// always free, and its waits fold away.
#[derive(Default)]
pub struct Interference(FxHashMap<Var, IndexMap<TaskPhase, Range>>);

impl Interference {
    /// Any value at all, wherever there is a write.
    pub fn at_worst(program: &Program, lineage: &Lineage) -> Interference {
        let mut all = Interference::default();
        for &task in &lineage.order {
            let mut phase = lineage.at_start(task);
            for stmt in program[task].stmts() {
                stmt.posted().inspect(|&child| lineage.note_post(&mut phase, child));
                for var in stmt.written().iter().filter(|var| var.is_global()) {
                    all.add(var, &phase, Range::of(var.ty()));
                }
            }
        }
        all
    }

    /// Returns whether that is news.
    pub fn add(&mut self, var: &Var, writer: &TaskPhase, range: Range) -> bool {
        let writers = self.0.entry(var.clone()).or_default();
        let new = writers.get(writer).map_or(range, |old| old.hull(range));
        writers.insert(writer.clone(), new) != Some(new)
    }

    /// Returns whether any of it is news.
    pub fn add_all(&mut self, other: Interference) -> bool {
        let mut is_news = false;
        for (var, writers) in other.0 {
            writers.iter().for_each(|(writer, &range)| is_news |= self.add(&var, writer, range));
        }
        is_news
    }

    /// What other tasks may put in `var` while `reader` waits at a switch point.
    pub fn seen_by(&self, reader: &TaskPhase, var: &Var) -> Option<Range> {
        let others = self.0.get(var)?.iter().filter(|(writer, _)| writer.may_meet(reader));
        others.map(|(_, &range)| range).reduce(Range::hull)
    }
}
