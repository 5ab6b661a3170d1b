//! C programs, taken through the system's preprocessor and headers to the interpreter's verdict.

#[macro_use]
mod harness;

mod atomics;
mod coverage;
mod differential;
mod generate;
mod language;
mod library;
mod memory;
mod synchronisation;
mod threads;
mod variadics;
