//! Tests of the printed text, and of what gcc and CBMC make of it.

mod bounds;
mod maps;
mod operators;
mod reading;
mod running;
mod snapshots;
mod tools;
