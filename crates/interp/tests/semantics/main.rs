//! The rules of the semantics, each on a small program in the IR's text form.

mod lassos;
mod races;
mod schedules;
#[path = "../support/mod.rs"]
mod support;
mod tasks;
mod values;
