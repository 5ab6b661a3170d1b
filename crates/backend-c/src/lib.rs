//! The C back end of seqc: prints sequential IR for CBMC, knows CBMC's flags, and reads its output.
//!
//! `lower` rewrites each procedure into the part of the IR that C can say directly, and `print` says it.
//! Both follow `layout`, which decides how each type is stored. This crate knows nothing of tasks or
//! schemes.

mod command;
mod fills;
mod layout;
mod lower;
mod names;
mod print;
mod read;

use seqc_verifier::{External, INSTALL_SCRIPT, Language, unreadable};

pub use command::command;
pub use print::emit;
pub use read::read;

/// C, as CBMC takes it.
pub static LANGUAGE: Language = Language {
    ending: "c",
    is_bit_precise: true,
    has_axioms: false,
    emit: |program, sources, header, int_bits| emit(program, sources, header, int_bits),
    recognize: read,
    read: |output| ("cbmc", read(output).unwrap_or_else(|| unreadable(output, "CBMC"))),
};

/// CBMC 6.
pub static CBMC: External = External {
    name: "cbmc",
    variable: "SEQC_CBMC",
    version_flag: "--version",
    purpose: "--verifier cbmc",
    installation: || format!("install CBMC 6, as {INSTALL_SCRIPT} does"),
    solver: None,
    language: &LANGUAGE,
    command: |program, _| command(program),
};

/// Starts the description of each of our assertions, which tells them from CBMC's own checks.
const ASSERTION_MARK: &str = "seqc: ";

/// Followed by its tag, names the output of a record.
const RECORD_MARK: &str = "record ";
