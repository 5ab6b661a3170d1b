//! Passes that leave less for the solver. Each keeps, at every bound, whether the program can fail.

mod jumps;
mod narrow;
mod races;
mod scalars;
mod slice;
mod switches;
mod tails;
mod values;

use seqc_ir::{Program, Stmt, walk};

use crate::Tuning;
use crate::analysis::lineage::Lineage;
use crate::lower::Staying;
use crate::lower::race::{lower_races, marked_access};

/// The analyses of an unrolled program are not linear in it. Past these sizes they would delay a timeout.
const MAX_STATEMENTS: usize = 150_000;
const MAX_TASKS: usize = 500;
/// A key may be known only once another map is split.
const MAX_SPLITS: usize = 3;

/// An optimisation that can be turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Propagates constants, ranges and copies, which also removes locks that no switch point needs.
    Values,
    /// Splits maps with constant keys into variables.
    Scalars,
    /// Removes what no failure depends on.
    Slice,
    /// Removes switch points by Lipton's reduction.
    Switches,
    /// Lets the other passes know of locks and joins.
    Locks,
    /// Discards accesses that cannot race.
    Races,
    /// Stores integers in fewer bits.
    Narrow,
    /// Rules out schedules that are equivalent to others.
    Schedules,
}

impl Pass {
    /// Each with its name on the command line.
    pub const ALL: [(&str, Pass); 8] = [
        ("values", Pass::Values),
        ("scalars", Pass::Scalars),
        ("slice", Pass::Slice),
        ("switches", Pass::Switches),
        ("locks", Pass::Locks),
        ("races", Pass::Races),
        ("narrow", Pass::Narrow),
        ("schedules", Pass::Schedules),
    ];
}

/// The passes that run. By default all do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passes {
    skipped: u8,
}

impl Passes {
    /// No optimisation at all.
    pub const NONE: Passes = Passes { skipped: u8::MAX };

    /// These, less one.
    pub fn without(self, pass: Pass) -> Passes {
        Passes { skipped: self.skipped | 1 << pass as u8 }
    }

    pub(crate) fn has(self, pass: Pass) -> bool {
        self.skipped & 1 << pass as u8 == 0
    }
}

/// Lowers the races of a program that keeps its loops and calls, and optimises it in linear time.
pub fn with_loops(program: &mut Program, passes: Passes) {
    let with_signals = passes.has(Pass::Locks);
    if passes.has(Pass::Races) && has_accesses(program) {
        races::discard_harmless(program, None, with_signals);
    }
    lower_races(program, Staying::Flagged);
    if passes.has(Pass::Slice) {
        slice::slice(program);
    }
    if passes.has(Pass::Switches) {
        switches::remove_needless(program, None, with_signals);
        program.procs.iter_mut().for_each(|proc| switches::merge_records(&mut proc.body));
    }
}

/// Lowers the races of an unrolled program, and optimises it for so many rounds.
///
/// Returns a number of rounds within which the program fails if it ever does.
pub fn unrolled(program: &mut Program, rounds: u32, int_bits: Option<u8>, tuning: Tuning) -> u32 {
    let fits = program.size() <= MAX_STATEMENTS && program.procs.len() <= MAX_TASKS;
    let tuning = Tuning { passes: if fits { tuning.passes } else { Passes::NONE }, ..tuning };
    let mut optimizer = Optimizer { program, int_bits, tuning };

    optimizer.fold();
    optimizer.split_maps();
    optimizer.lower_races();
    optimizer.reduce();
    optimizer.fold();
    optimizer.reduce();
    let enough = optimizer.specialize(rounds);
    program.procs.iter_mut().for_each(|proc| switches::merge_records(&mut proc.body));
    enough
}

struct Optimizer<'a> {
    program: &'a mut Program,
    int_bits: Option<u8>,
    tuning: Tuning<'a>,
}

impl Optimizer<'_> {
    fn runs(&self, pass: Pass) -> bool {
        self.tuning.passes.has(pass) && !(self.tuning.hurry)()
    }

    fn fold(&mut self) {
        if self.runs(Pass::Values) {
            values::fold(self.program, self.int_bits);
        }
        self.slice();
    }

    fn split_maps(&mut self) {
        for _ in 0..MAX_SPLITS {
            if !(self.runs(Pass::Scalars) && scalars::split_maps(self.program)) {
                break;
            }
            self.fold();
        }
    }

    /// A shorter tail needs fewer variables, and fewer variables make for a shorter tail.
    fn slice(&mut self) {
        for _ in 0..if self.runs(Pass::Slice) { 2 } else { 0 } {
            tails::cut_off(self.program);
            slice::slice(self.program);
        }
    }

    fn lower_races(&mut self) {
        if !has_accesses(self.program) {
            return;
        }
        if self.runs(Pass::Races) {
            let (lineage, with_signals) = (Lineage::of(self.program), self.runs(Pass::Locks));
            races::discard_harmless(self.program, Some(&lineage), with_signals);
        }
        lower_races(self.program, Staying::Apart);
        self.slice();
    }

    fn reduce(&mut self) {
        if self.runs(Pass::Switches) {
            let (lineage, with_signals) = (Lineage::of(self.program), self.runs(Pass::Locks));
            switches::remove_needless(self.program, Some(&lineage), with_signals);
        }
    }

    /// Uses what holds only within so many rounds. Returns how many are enough for the program as it was.
    fn specialize(&mut self, rounds: u32) -> u32 {
        let enough = enough_rounds(self.program);
        if !self.runs(Pass::Values) {
            return enough;
        }
        let (ranges, is_for_any) = values::fold_for_rounds(self.program, rounds, self.int_bits);
        self.slice();
        self.reduce();
        self.slice();
        if self.runs(Pass::Narrow) {
            narrow::narrow(self.program, &ranges);
        }
        if is_for_any { enough_rounds(self.program) } else { enough }
    }
}

fn has_accesses(program: &Program) -> bool {
    program.any(|stmt| marked_access(stmt).is_some())
}

/// A new round is needed only for a segment that follows one of a later task.
fn enough_rounds(program: &Program) -> u32 {
    let mut tasks = Lineage::of(program).order;
    tasks.retain(|&task| !program[task].body.is_empty());
    tasks.pop();
    let mut segments = tasks.len() as u32;
    let mut count = |stmt: &Stmt| segments += u32::from(stmt.is_switch_point());
    tasks.iter().for_each(|&task| walk(&program[task].body, &mut count));
    segments.max(1)
}
