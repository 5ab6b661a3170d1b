//! The limits on size, and the caller's wish to stop.

use std::cell::Cell;

/// Statements executed, terms made and map cells visited. Each costs at most about 100 bytes.
const MAX_STEPS: usize = 16_000_000;
const MAX_GATES: usize = 24_000_000;
/// CaDiCaL needs about 200 bytes for a clause and its share of the variables.
const MAX_CLAUSES: usize = 14_000_000;
/// Blocks within blocks, through calls. Each level takes about a kilobyte of stack.
const MAX_NESTING: usize = 200_000;
const WORK_BETWEEN_POLLS: usize = 1024;

/// Why there is no verdict.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Halt {
    #[error("the built-in verifier was stopped")]
    Stopped,
    #[error("the program is too large for the built-in verifier: more than {} {}", .0.most, .0.unit)]
    TooLarge(Limit),
    #[error("internal error: the SAT solver's model does not satisfy the formula")]
    WrongModel,
}

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    most: usize,
    unit: &'static str,
}

fn within(size: usize, most: usize, unit: &'static str) -> Result<(), Halt> {
    if size <= most { Ok(()) } else { Err(Halt::TooLarge(Limit { most, unit })) }
}

pub struct Budget<'a> {
    should_stop: &'a dyn Fn() -> bool,
    steps: Cell<usize>,
    terms: Cell<usize>,
    until_poll: Cell<usize>,
}

impl<'a> Budget<'a> {
    pub fn new(should_stop: &'a dyn Fn() -> bool) -> Self {
        Budget { should_stop, steps: Cell::new(0), terms: Cell::new(0), until_poll: Cell::new(0) }
    }

    pub fn should_stop(&self) -> bool {
        (self.should_stop)()
    }

    /// Notes work that takes time but no memory.
    pub fn poll(&self, work: usize) -> Result<(), Halt> {
        match self.until_poll.get().checked_sub(work) {
            Some(left) => self.until_poll.set(left),
            None if self.should_stop() => return Err(Halt::Stopped),
            None => self.until_poll.set(WORK_BETWEEN_POLLS),
        }
        Ok(())
    }

    /// Notes more steps of unrolling, and how many terms there are by now.
    pub fn spend(&self, steps: usize, terms: usize) -> Result<(), Halt> {
        let work = steps + terms - self.terms.replace(terms);
        self.steps.set(self.steps.get() + work);
        within(self.steps.get(), MAX_STEPS, "statements and terms after unrolling")?;
        self.poll(work)
    }

    pub fn check_nesting(depth: usize) -> Result<(), Halt> {
        within(depth, MAX_NESTING, "nested calls and blocks")
    }

    pub fn check_gates(gates: usize) -> Result<(), Halt> {
        within(gates, MAX_GATES, "gates")
    }

    pub fn check_clauses(clauses: usize) -> Result<(), Halt> {
        within(clauses, MAX_CLAUSES, "clauses")
    }
}
