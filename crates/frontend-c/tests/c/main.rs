//! C programs, taken through the system's preprocessor and headers to the interpreter's verdict.

#[macro_use]
mod harness;

mod atomics;
mod cancellation;
mod coverage;
mod differential;
mod generate;
mod jumps;
mod language;
mod leaks;
mod library;
mod lives;
mod memory;
mod processes;
mod signals;
mod simulated;
mod synchronisation;
mod threads;
mod uninitialised;
mod variadics;
