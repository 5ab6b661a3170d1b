//! The sequentializations. Each sees only `post`, `yield`, `assume` and `assert`, and reports through the
//! records of [`crate::legend`].

mod copies;
mod deferred;
mod delay;
mod eager;
mod interface;
mod kiss;
mod lazy;
mod lazy_contexts;
mod lazy_param;
mod snapshots;
mod tasks;

use seqc_ir::{Diagnostic, Program, Record, Type};

pub use self::interface::UNCOMPRESSED_INTERFACE;
use crate::Misread;

/// What a scheme's bound counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundKind {
    /// Passes over the tasks in task order.
    Rounds,
    /// Departures from the schedule that runs tasks to their end in task order.
    Delays,
    /// Maximal runs of one task.
    Contexts,
    /// Tasks that wait to start.
    Pending,
    /// Interface nodes that one task holds.
    Nodes,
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
    /// Refuses a prepared program that is outside its class.
    pub admit: fn(&Program) -> Result<(), Diagnostic>,
    /// From the program, the bound and the type of task numbers.
    pub(crate) translate: fn(Program, u32, &Type) -> Program,
    /// Restates the records of a failing path without the tags that are its own.
    pub(crate) untangle: fn(&[Record]) -> Result<Vec<Record>, Misread>,
}

impl Scheme {
    /// A scheme that keeps loops, takes every program, and has no tags of its own.
    const fn new(
        name: &'static str,
        bound: BoundKind,
        translate: fn(Program, u32, &Type) -> Program,
    ) -> Scheme {
        let (admit, untangle) = (|_: &Program| Ok(()), |records: &[Record]| Ok(records.to_vec()));
        Scheme { name, bound, unrolls: false, admit, translate, untangle }
    }
}

/// All schemes.
pub static SCHEMES: &[Scheme] = &[
    eager::SCHEME,
    lazy::SCHEME,
    delay::SCHEME,
    interface::SCHEME,
    kiss::SCHEME,
    lazy_contexts::SCHEME,
    lazy_param::SCHEME,
];
