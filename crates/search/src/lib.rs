//! Searches the executions of a [`Prepared`](seqc_ir::Prepared) program, by stepping the reference semantics. What is
//! a failure, a deadlock, a race or a fair cycle is for [`seqc_interp`] to say. It knows no scheme or verifier.

mod candidates;
mod explore;
mod graph;
mod persistent;
mod phases;
mod random;
mod reached;
mod realign;
mod scheduler;
mod serial;
mod shrink;
mod turns;

pub use explore::{Budget, Exploration, Finding, explore};
pub use random::{hold_back, posts_many_tasks, predict, sample, survey};
pub use reached::Reached;
pub use realign::{Failure, Likeness, Sketch, realign};
pub use scheduler::Scheduler;
pub use serial::{SerialRun, run_serially};
pub use shrink::shrink;
