//! The ways to gather [`Evidence`] about a program.

pub mod analysis;
pub mod clauses;
pub mod coverage;
pub mod execution;
pub mod instance;
pub mod invariants;
pub mod overapproximation;
pub mod random;
pub mod replay;
pub mod search;
pub mod serial;
pub mod solver;
pub mod vacuity;

use crate::deadline::Deadline;
use crate::supervisor::Halt;
use crate::{Bounds, Coverage, Diagnostics, Evidence, Method};

/// A method that works within bounds, which the strategy may raise.
///
/// The coverage of a clear attempt may be rough: it may list uncertain cuts. The provided methods work it out, for
/// the latest such attempt. They give `None` if they have nothing to add.
pub trait BoundedMethod {
    fn method(&self) -> Method;

    fn attempt(&mut self, bounds: &Bounds, deadline: &Deadline) -> Result<Attempt, Halt>;

    /// Whether it follows loops and recursion to any depth.
    fn needs_no_unwinding(&self) -> bool {
        false
    }

    fn is_coverage_rough(&self) -> bool {
        false
    }

    /// Finds out which places are cut.
    fn find_cuts(&mut self, _deadline: &Deadline) -> Option<Coverage> {
        None
    }

    /// Finds out all that a report says.
    fn final_coverage(&mut self, _deadline: &Deadline) -> Option<Coverage> {
        None
    }
}

pub enum Attempt {
    /// Larger bounds would change nothing.
    Final(Evidence),
    /// No bug within the bounds.
    Clear {
        coverage: Coverage,
        /// Whether a larger bound on schedules may allow more.
        schedules_remain: bool,
        /// The same for the bound on missed writes.
        misses_remain: bool,
    },
    /// These bounds are beyond the method. If no smaller ones were finished, this is the result.
    TooLarge(Result<Evidence, Diagnostics>),
}
