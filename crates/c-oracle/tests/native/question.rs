//! What seqc is asked about a program, and what it answers.
//!
//! The program ends in a call of `conclude`. That is cut, on a line of its own, at each outcome that native runs have
//! shown, and fails an assertion at any other. So one search tells which of those seqc allows, and its bug is an
//! outcome that has yet to be shown natively.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use seqc_ir::Property;

use crate::toolchain::Preprocessed;

/// As in `runtime/hooks.c`. A digest that is the thread's own adds no switch point.
const PRELUDE: &str = "static _Thread_local unsigned long seen; \
    static void see(unsigned long value) { seen = (seen << 7 | seen >> 57) + value + 1; } \
    static unsigned long digest(void) { return seen; } \
    static void conclude(void); void __VERIFIER_error(void);";

/// A larger search is given up.
pub const MAX_STATES: usize = 30_000;

pub struct Question {
    /// Preprocessed C. The lines of the program come after the first.
    pub text: String,
    /// Those that native runs have shown.
    pub outcomes: Vec<u64>,
    program_lines: usize,
}

pub enum Answer {
    Bug(Property, Vec<Step>),
    /// No execution fails, and some are cut on these lines.
    Exhausted(BTreeSet<usize>),
    /// The search was given up, or has tried only some values.
    Undecided(String),
    Refused(String),
}

/// So many segments of one thread, all within one statement.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// In order of creation.
    pub thread: usize,
    pub line: usize,
    pub segments: usize,
}

impl Question {
    pub fn new(program: &Preprocessed, outcomes: Vec<u64>) -> Question {
        let text = format!("{} {PRELUDE}\n{}", program.headers, program.text);
        let program_lines = program.text.lines().count();
        Question { text: text + &conclusion(&outcomes), outcomes, program_lines }
    }

    /// The same as C that needs nothing else, of the program before preprocessing.
    pub fn listing(&self, program: &str) -> String {
        let (headers, conclusion) = (include_str!("runtime/headers.h"), conclusion(&self.outcomes));
        format!("{headers}{PRELUDE}\n#line 1\n{program}{conclusion}")
    }

    /// The outcome at which this line is cut, if it is such a line.
    pub fn outcome_on(&self, line: usize) -> Option<u64> {
        self.outcomes.get(line.checked_sub(self.program().end() + 2)?).copied()
    }

    /// The steps of a trace that lie in the program, by its lines, with those of one statement merged.
    pub fn steps_in_program(&self, trace: &[Step]) -> Vec<Step> {
        let steps = Vec::from_iter(trace.iter().filter(|it| self.program().contains(&it.line)));
        let merged = |steps: &[&Step]| Step {
            thread: steps[0].thread,
            line: steps[0].line - 1,
            segments: steps.iter().map(|step| step.segments).sum(),
        };
        steps.chunk_by(|a, b| (a.thread, a.line) == (b.thread, b.line)).map(merged).collect()
    }

    fn program(&self) -> RangeInclusive<usize> {
        2..=1 + self.program_lines
    }
}

fn conclusion(outcomes: &[u64]) -> String {
    let cut = |outcome| format!("  if (seen == {outcome:#x}ul) __asm__(\"outcome\");\n");
    let cuts: String = outcomes.iter().map(cut).collect();
    format!("static void conclude(void) {{\n{cuts}  __VERIFIER_error();\n}}\n")
}
