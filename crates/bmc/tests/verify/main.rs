//! Programs in the IR's text form, and what the verifier says of them.

mod brute_force;
mod differential;
mod examples;
mod operators;
mod scale;

use seqc_bmc::{Verification, verify};
use seqc_ir::{Outcome, Program, Stage, text, validate};

fn parse(source: &str) -> Program {
    let mut program = text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    program.max_active.get_or_insert(1);
    validate(&program, Stage::Sequential).unwrap_or_else(|error| panic!("{error}\n{source}"));
    program
}

fn run(source: &str, int_bits: u8) -> Verification {
    verify(&parse(source), int_bits, &|| false).unwrap()
}

/// `expected` is `None` if the program holds, and otherwise the values that it records before it fails.
#[track_caller]
fn check(source: &str, int_bits: u8, expected: Option<&[i128]>) -> Verification {
    let verification = run(source, int_bits);
    let found: Option<Vec<i128>> = match &verification.outcome {
        Outcome::Holds => None,
        Outcome::Fails(records) => Some(records.iter().map(|record| record.value).collect()),
        Outcome::Unknown(reason) => panic!("{reason}\n{source}"),
    };
    assert_eq!(found.as_deref(), expected, "\n{source}");
    verification
}
