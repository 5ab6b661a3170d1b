//! All that a verdict of `safe` by invariants has to trust.
//!
//! A [`System`] is a program as steps between locations, for any number of threads. A [`Certificate`] states invariants of
//! it, and [`check`] decides whether they are inductive and rule out every [`Hazard`]. Whatever finds invariants lives
//! elsewhere, and may be wrong.

mod certificate;
mod checker;
mod expressions;
mod hazards;
mod implication;
mod summary;
mod system;

pub use certificate::{Certificate, Counting, Formula, Invariant};
pub use checker::{Gap, check};
pub use hazards::{Hazard, Ranks};
pub use implication::{implies, term_of};
pub use system::{
    Birth, Counter, DORMANT, Location, Locations, MAX_RELATED, Pace, RELATED, Role, Step, System,
    TASK, Thread, Unsupported, Variable,
};
