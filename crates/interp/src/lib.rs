//! The reference semantics of seqc: replay and explicit search, on programs at
//! [`Stage::Prepared`](seqc_ir::Stage::Prepared). It knows no source language, scheme or verifier.
//!
//! The rules are in `machine` (statements and segments), `eval` (expressions), `buffer`, `deadlock`, `race`, `lasso` and
//! `scheduler`. None of them makes a choice: they stop and ask. [`follow`] answers from a verifier's witness,
//! [`replay`] from a stored schedule, [`explore`] with every answer in turn, and [`sample`] and
//! [`survey`] at random.

mod buffer;
mod code;
mod deadlock;
mod describe;
mod domain;
mod eval;
mod explore;
mod follow;
mod lasso;
mod layout;
mod machine;
mod memory_map;
mod narrator;
mod outline;
mod player;
mod quantifier;
mod race;
mod replay;
mod sample;
mod schedule;
mod scheduler;
mod shared;
mod shrink;
mod state;
mod steps;
mod trace;
mod value;

pub use explore::{Budget, Exploration, Finding, explore};
pub use follow::follow;
pub use replay::replay;
pub use sample::{Survey, posts_crowd, sample, survey};
pub use schedule::{Divergence, Scalar, Schedule, Segment};
pub use scheduler::Scheduler;
pub use shrink::shrink;
pub use trace::{Blocked, Event, Failure, RaceAccess, SharedValue, Step, Trace, WaitsFor};
