//! What a Boogie source declares beside its procedures, kept for a back end that speaks the same language.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Span, Var};

/// The types, constants, functions and axioms of a source.
///
/// The program itself assumes all that the IR can say of them. The rest only narrows its executions, so a verifier
/// that ignores the theory can rule a bug out, but cannot confirm one.
#[derive(Debug, Default)]
pub struct Theory {
    /// The text of each declaration.
    pub declarations: Vec<String>,
    /// The names that they declare.
    pub names: FxHashSet<String>,
    /// The globals that stand for a constant, or for a function of so many arguments. The set-up makes each
    /// arbitrary, nothing else writes one, and a function is only ever read at all its keys.
    pub symbols: FxHashMap<Var, Option<usize>>,
    /// The declarations that constrain those symbols in ways that the program does not state.
    pub unstated: Vec<Span>,
    /// The text of the attributes of statements and procedures.
    pub attributes: FxHashMap<Span, String>,
}
