//! The searches, each on small programs in the IR's text form.

mod exploring;
mod realigning;
mod sampling;
mod schedulers;
#[path = "../../../interp/tests/support/mod.rs"]
mod support;
