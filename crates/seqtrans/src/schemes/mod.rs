//! The sequentializations. Each sees only `post`, `yield`, `assume` and `assert`, and reports through the
//! records of [`crate::legend`].

mod copies;
mod delay;
mod eager;
mod lazy;

use seqc_ir::{Program, Type};

/// What a scheme's bound counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundKind {
    /// Passes over the tasks in task order.
    Rounds,
    /// Departures from the schedule that runs tasks to their end in task order.
    Delays,
}

/// One way to make a concurrent program sequential.
#[derive(Debug)]
pub struct Scheme {
    /// Its name on the command line.
    pub name: &'static str,
    /// What its bound counts.
    pub bound: BoundKind,
    /// Whether it takes the program with calls inlined and loops unrolled.
    pub unrolls: bool,
    /// From the program, the bound and the type of task numbers.
    pub(crate) translate: fn(Program, u32, &Type) -> Program,
}

/// All schemes.
pub static SCHEMES: &[Scheme] = &[
    Scheme { name: "eager", bound: BoundKind::Rounds, unrolls: false, translate: eager::translate },
    Scheme { name: "lazy", bound: BoundKind::Rounds, unrolls: true, translate: lazy::translate },
    Scheme { name: "delay", bound: BoundKind::Delays, unrolls: false, translate: delay::translate },
];
