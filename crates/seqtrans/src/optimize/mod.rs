//! Passes that leave less for the solver. Each keeps, at every bound, whether the program can fail.

mod attempts;
mod cells;
mod guesses;
mod jumps;
mod narrow;
mod scalars;
mod slice;
mod switches;
mod tails;
mod values;

use seqc_ir::{Lowered, Prepared, Program, VarSet};

use crate::analysis::lineage::Lineage;
use crate::passes::{Optimization, Pass};
use crate::{PROPERTIES, Settings};

/// A key may be known only once another map is split.
const MAX_SPLITS: usize = 6;

/// The program without what only a trace shows, and without the values on which no check, branch or address depends. It
/// makes the same accesses. Its monitor is left out.
pub fn essence(program: &Prepared) -> Prepared {
    let mut essence = program.clone();
    essence.program.monitor = None;
    essence
        .program
        .rewrite(|b, stmt| b.keep_all(Vec::from_iter((!stmt.is_narration()).then_some(stmt))));
    while !slice::slice(&mut essence.program) {}
    essence
}

/// For an unrolled program, returns a number of rounds within which it fails if it ever does.
pub fn optimize(Lowered { program, .. }: &mut Lowered, settings: Settings) -> Option<u32> {
    let unrolls = settings.scheme.unrolls();
    let mut optimizer = Optimizer { program, settings };
    let sufficient = unrolls.then(|| optimizer.unrolled());
    if !unrolls {
        optimizer.finish_lowering();
        // A proof may need a variable that no failure depends on.
        if !settings.scheme.overapproximates() {
            optimizer.run(Optimization::Slice, Pass::Slice, slice::slice);
        }
        optimizer.reduce();
    }
    optimizer.run(Optimization::Switches, Pass::MergeRecords, switches::merge_records);
    sufficient
}

struct Optimizer<'a> {
    program: &'a mut Program,
    settings: Settings<'a>,
}

impl Optimizer<'_> {
    fn unrolled(&mut self) -> u32 {
        self.fold();
        self.split_maps();
        if self.finish_lowering() {
            self.slice();
        }
        if self.run(Optimization::Locks, Pass::Attempts, attempts::wait_instead) == Some(true) {
            self.fold();
        }
        self.reduce();
        self.fold();
        self.reduce();
        self.specialize()
    }

    fn split_maps(&mut self) {
        let (int_bits, mut uncopied, mut copies) = (self.settings.int_bits, None, VarSet::new());
        for _ in 0..MAX_SPLITS {
            if self
                .run(Optimization::Scalars, Pass::Scalars, |it| scalars::split_maps(it, int_bits))
                != Some(true)
            {
                let Some(Some(before)) = self.run(Optimization::Scalars, Pass::Cells, |it| {
                    cells::copy_cells(it, &mut copies, int_bits)
                }) else {
                    break;
                };
                uncopied.get_or_insert(before);
            }
            self.fold();
        }
        // Copies that let little be folded only make work for the solver.
        if let Some(uncopied) = uncopied.filter(|it| it.size() <= self.program.size()) {
            *self.program = uncopied;
        }
    }

    /// `None` if `flag` is turned off.
    fn run<T>(
        &mut self,
        flag: Optimization,
        pass: Pass,
        work: impl FnOnce(&mut Program) -> T,
    ) -> Option<T> {
        self.settings.passes.has(flag).then(|| pass.run(self.program, self.settings.after, work))
    }

    /// Returns whether any property had left something to lower.
    fn finish_lowering(&mut self) -> bool {
        PROPERTIES.iter().filter(|it| (it.lower_late)(self.program, self.settings)).count() > 0
    }

    fn fold(&mut self) {
        let int_bits = self.settings.int_bits;
        self.run(Optimization::Values, Pass::Values, |it| values::fold(it, int_bits));
        self.slice();
    }

    /// A shorter tail needs fewer variables, and fewer variables make for a shorter tail.
    fn slice(&mut self) {
        self.run(Optimization::Slice, Pass::Tails, tails::cut_off);
        let is_complete = self.run(Optimization::Slice, Pass::Slice, slice::slice);
        let has_cut = self.run(Optimization::Slice, Pass::Tails, tails::cut_off);
        if is_complete == Some(false) || has_cut == Some(true) {
            self.run(Optimization::Slice, Pass::Slice, slice::slice);
        }
    }

    fn reduce(&mut self) {
        let settings = self.settings;
        if settings.scheme.merges_segments {
            let remove = |it: &mut Program| switches::remove_needless(it, settings);
            self.run(Optimization::Switches, Pass::Switches, remove);
        }
    }

    /// Uses what holds only within the bound. Returns how many rounds suffice for the program as it was.
    fn specialize(&mut self) -> u32 {
        let Settings { bound, int_bits, .. } = self.settings;
        let sufficient = sufficient_rounds(self.program);
        let fold = |it: &mut Program| values::fold_for_rounds(it, bound, int_bits);
        let Some((ranges, is_for_any)) = self.run(Optimization::Values, Pass::Values, fold) else {
            return sufficient;
        };
        self.slice();
        self.reduce();
        self.slice();
        self.run(Optimization::Narrow, Pass::Narrow, |it| narrow::narrow(it, &ranges));
        if is_for_any { sufficient_rounds(self.program) } else { sufficient }
    }
}

/// A new round is needed only for a segment that follows one of a later task.
fn sufficient_rounds(program: &Program) -> u32 {
    let mut tasks = Lineage::of(program).order;
    tasks.retain(|&task| !program[task].body.is_empty());
    tasks.pop();
    let stmts = tasks.iter().flat_map(|&task| program[task].stmts());
    (tasks.len() + stmts.filter(|stmt| stmt.is_switch_point()).count()).max(1) as u32
}
