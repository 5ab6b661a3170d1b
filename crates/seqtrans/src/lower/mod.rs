//! The passes between a prepared program and a scheme, in the order in which they run.

pub mod choices;

pub mod waits;

mod deadlock;
mod race;

pub mod task_numbers;

pub mod counters;
pub mod unroll;

pub mod goal;
