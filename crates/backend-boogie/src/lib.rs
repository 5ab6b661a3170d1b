//! The Boogie back end of seqc.
//!
//! It prints sequential IR as one file that Boogie 3, Boogie 2.4 and Corral accept, knows the flags that
//! each needs, and reads what they print. It knows nothing of tasks or schemes, and starts no process.

mod bounds;
mod commands;
mod expr;
mod finite;
mod helpers;
mod layout;
mod names;
mod program;
mod read;
mod stmt;
mod theory;

pub use commands::commands;
pub use program::emit;
pub use read::{is_from_corral, read};
