//! The arithmetic that the IR lacks, made of that which it has: floating point, and integers of 128 bits.
//!
//! Each operation is a pure expression with no loop. So it folds on constants, has no switch point, is exact in every
//! verifier, and is sliced away where nothing depends on it.

mod circuit;
mod float;
mod float_operations;
mod rounding;
#[cfg(test)]
mod tests;
mod wide;

pub use circuit::{Circuit, Word};
pub use float::{Float, Format};
pub use float_operations::Rounding;
pub use wide::Wide;
