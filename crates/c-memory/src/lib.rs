//! Splits C memory into the variables and maps of seqc's IR. It knows no C syntax or types, no scheme and no
//! verifier.
//!
//! A front end builds ordinary IR, in which [`Memory`] leaves a placeholder for each use of memory.
//! [`Memory::resolve`] then sees the whole program, and replaces them.

mod memory;
mod placeholder;

pub use memory::{Address, How, Index, Memory, ObjectId, Resolved, Storage};
