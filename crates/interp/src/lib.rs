//! The reference semantics of seqc: replay and explicit search, on programs at
//! [`Stage::Prepared`](seqc_ir::Stage::Prepared). It knows no source language, scheme or verifier.
//!
//! The rules are in `machine` (statements and segments), `eval` (expressions), `deadlock` and `scheduler`.
//! None of them makes a choice: they stop and ask. [`follow`] answers from a verifier's witness,
//! [`replay`] from a stored schedule, and [`explore`] with every answer in turn.

mod code;
mod deadlock;
mod describe;
mod domain;
mod eval;
mod explore;
mod follow;
mod machine;
mod narrator;
mod player;
mod quantifier;
mod replay;
mod schedule;
mod scheduler;
mod state;
mod trace;
mod value;

pub use explore::{Budget, Exploration, Finding, explore};
pub use follow::follow;
pub use replay::replay;
pub use schedule::{Divergence, Scalar, Schedule, Segment};
pub use scheduler::Scheduler;
pub use trace::{Blocked, Event, Failure, RaceAccess, Step, Trace, WaitsFor};
