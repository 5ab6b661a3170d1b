//! What a source declares beside its variables and procedures.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{Span, Var};

/// The sorts, constants, functions and axioms of a source.
///
/// The program itself assumes all that the IR can say of them. The rest only narrows its executions, so a verifier
/// that ignores the theory can rule a bug out, but cannot confirm one. That rest may use all of the source's logic,
/// so it is not translated but cited, by span. A back end for the source's own language can quote it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Theory {
    /// The globals that stand for a constant or a function. The set-up makes each arbitrary, nothing else writes
    /// one, and a function is only ever read at all its keys.
    pub symbols: BTreeMap<Var, Symbol>,
    /// The declarations that constrain those symbols in ways that the program does not state.
    pub unstated: Vec<Span>,
    /// All declarations.
    pub declarations: Vec<Span>,
    /// The parts of those that cannot be quoted as they are.
    pub mentions: BTreeMap<Span, Mention>,
    /// For a statement or procedure, the attributes that mean nothing to seqc.
    pub attributes: FxHashMap<Span, Vec<Span>>,
}

/// A constant or function of a [`Theory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name in its declaration.
    pub name: Span,
    /// How many arguments it takes. `None` for a constant.
    pub arity: Option<usize>,
}

/// A part of a declaration of a [`Theory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    /// A name that the theory declares, which may clash with a back end's own.
    Name,
    /// The parameters, so many, of an uninterpreted sort whose values the program holds as `int`.
    IntSortParams(usize),
}
