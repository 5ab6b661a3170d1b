//! The C back end of seqc: prints sequential IR for CBMC, knows CBMC's flags, and reads its output.
//!
//! `lower` rewrites each procedure into the part of the IR that C can say directly, and `print` says it.
//! Both follow `layout`, which decides how each type is stored. This crate knows nothing of tasks or
//! schemes, and runs no process.

mod command;
mod fills;
mod layout;
mod lower;
mod names;
mod print;
mod read;

pub use command::commands;
pub use print::emit;
pub use read::read;

/// Starts the description of each of our assertions, which tells them from CBMC's own checks.
const ASSERTION_MARK: &str = "seqc: ";

/// Followed by its tag, names the output of a record.
const RECORD_MARK: &str = "record ";
