//! The `seqc` binary, used as a user does. This is one test binary, because linking is slow.

mod bad_input;
mod boogie_input;
mod c_input;
mod c_reports;
mod compare;
mod emitted;
mod encodings;
mod expectation;
mod failing_verifiers;
mod interface;
mod lazy_param;
mod limits;
mod nontermination;
mod pending_and_contexts;
mod proofs;
mod raising;
mod reports;
mod sandbox;
mod stored;
mod suite;
mod testsuite;
mod toolchain;
mod tools;
mod tuning;
mod usage;
mod weak_memory;
