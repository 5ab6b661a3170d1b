//! The Boogie back end of seqc.
//!
//! It prints sequential IR as one file that Boogie 3, Boogie 2.4 and Corral accept, knows the flags that
//! each needs, and reads what they print. It knows nothing of tasks or schemes.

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

use seqc_verifier::{Language, unreadable};

pub use commands::{BOOGIE, CORRAL, Dialect, command};
pub use program::emit;
pub use read::read;

/// Boogie, as its own verifier and Corral take it.
pub static LANGUAGE: Language = Language {
    ending: "bpl",
    is_bit_precise: false,
    has_axioms: true,
    emit: |program, sources, header, _| emit(program, sources, header),
    recognize: read,
    read: |output| {
        let verifier = if read::is_from_corral(output) { &CORRAL } else { &BOOGIE };
        (verifier.name, read(output).unwrap_or_else(|| unreadable(output, "Boogie or Corral")))
    },
};
