//! The C front end of seqc: it gives parsed C the meaning that gcc does on x86, as concurrent IR.
//!
//! Only what the entry function reaches is translated. The library is C too, in `models/`, and is inlined at
//! each call. This crate does no I/O, knows no scheme or verifier, and leaves it to `seqc_c_memory` to decide
//! which variables hold the program's memory.

mod arithmetic;
mod failure;
mod finish;
mod formats;
mod layout;
mod library;
mod literals;
mod lower;
#[path = "../models/mod.rs"]
mod models;
mod name_uses;
mod shapes;
mod types;

use seqc_c_syntax::Unit;
use seqc_frontend::Compiled;
use seqc_ir::{MemoryModel, Property, Sources};

pub use finish::Trial;
pub use library::mpi_header;

/// The most ranks of an MPI program. The models have ten bits for one.
pub const MAX_RANKS: u32 = 1024;

/// How to read a C program.
#[derive(Clone, Debug)]
pub struct COptions {
    /// 32 for i386, or 64 for x86-64.
    pub pointer_bits: u8,
    /// The function in which the program starts.
    pub entry: String,
    /// Whether `malloc` and its family may return null.
    pub malloc_may_fail: bool,
    /// What fences and memory orders mean.
    pub memory_model: MemoryModel,
    /// Whether a wait may end, and a weak compare-and-swap fail, for no reason.
    pub has_spurious_events: bool,
    /// Whether a wait on a condition variable or futex may end for no reason. It takes `has_spurious_events` too.
    pub has_spurious_wakeups: bool,
    /// Those that are checked. The models keep no books for the others.
    pub properties: Vec<Property>,
    /// The number of ranks, if it is an MPI program. It must then have included [`mpi_header`].
    pub ranks: Option<u32>,
    /// The size of a team of OpenMP, if the user has given one.
    pub threads: Option<u32>,
    /// Whether OpenMP becomes `finish` and tasks, which stand for teams of every size. What cannot is an error.
    pub openmp_as_tasks: bool,
    /// What `main` gets after the program's name.
    pub arguments: Vec<String>,
}

impl Default for COptions {
    fn default() -> COptions {
        COptions {
            pointer_bits: 64,
            entry: "main".to_owned(),
            malloc_may_fail: false,
            memory_model: MemoryModel::Sc,
            has_spurious_events: true,
            has_spurious_wakeups: true,
            properties: vec![Property::Assert, Property::Deadlock, Property::Runtime],
            ranks: None,
            threads: None,
            openmp_as_tasks: false,
            arguments: Vec::new(),
        }
    }
}

/// Links and translates `units`, whose spans are in `sources`.
pub fn compile_c(units: &[Unit], sources: &Sources, options: &COptions) -> Compiled {
    compile_c_with_trials(units, sources, options, None)
}

/// The same. If the points-to analysis loses its way, `trial` tells which large functions can be left out, as cuts.
pub fn compile_c_with_trials(
    units: &[Unit],
    sources: &Sources,
    options: &COptions,
    trial: Option<Trial>,
) -> Compiled {
    lower::program(units, sources, options, trial)
}
