//! C programs, taken through the system's preprocessor and headers to the interpreter's verdict.

#[macro_use]
mod harness;

mod addresses;
mod assembly;
mod atomics;
mod blocks;
mod cancellation;
mod contracts;
mod coverage;
mod descriptors;
mod differential;
mod formats;
mod futexes;
mod generate;
mod jumps;
mod language;
mod leaks;
mod library;
mod linking;
mod lives;
mod memory;
mod numbers;
mod polling;
mod processes;
mod ranges;
mod signals;
mod simulated;
mod surroundings;
mod synchronisation;
mod threads;
mod uninitialised;
mod variadics;
