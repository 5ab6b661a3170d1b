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
pub use self::lazy::Part;
use crate::{Misread, Tuning};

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
    /// Whether an execution stays within the bound when steps move to another turn of their own task.
    pub(crate) merges_segments: bool,
    /// Refuses a prepared program that is outside its class.
    pub admit: fn(&Program) -> Result<(), Diagnostic>,
    pub(crate) translate: Translate,
    /// Restates the records of a failing path without the tags that are its own.
    pub(crate) untangle: fn(&[Record]) -> Result<Vec<Record>, Misread>,
}

/// From the program, the bound and the type of task numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Translate {
    WithLoops(fn(Program, u32, &Type) -> Program),
    /// Takes the program with calls inlined and loops unrolled.
    Unrolled(fn(Program, u32, &Type, Tuning) -> Program),
}

impl Scheme {
    /// Whether it inlines calls and unrolls loops. Only then can it take a [`Part`](crate::Part) of the schedules.
    pub fn unrolls(&self) -> bool {
        matches!(self.translate, Translate::Unrolled(_))
    }

    /// A scheme that keeps loops, takes every program, and has no tags of its own.
    const fn new(
        name: &'static str,
        bound: BoundKind,
        translate: fn(Program, u32, &Type) -> Program,
    ) -> Scheme {
        Scheme::of(name, bound, Translate::WithLoops(translate))
    }

    const fn of(name: &'static str, bound: BoundKind, translate: Translate) -> Scheme {
        let (admit, untangle) = (|_: &Program| Ok(()), |records: &[Record]| Ok(records.to_vec()));
        Scheme { name, bound, merges_segments: false, admit, translate, untangle }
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
