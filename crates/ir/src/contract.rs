//! What a program declares for a thread-modular proof. Nothing else looks at it.

use std::collections::BTreeMap;

use crate::{Expr, ProcId, Span, Var};

/// All such declarations.
#[derive(Clone, Debug, Default)]
pub struct Contracts {
    /// Those of the procedures that have any.
    pub of: BTreeMap<ProcId, Contract>,
    /// The variables that are `guarded_by` a mutex.
    pub guarded: Vec<Guarded>,
}

/// What one procedure declares.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// A procedure with the same parameters that asserts the preconditions. Each call and post is preceded by it.
    pub checker: Option<ProcId>,
    /// What the segments of other tasks keep, while a task runs this procedure.
    pub relies: Vec<Relation>,
    /// The one step that a call amounts to. It may also mention the parameters and results.
    pub step: Vec<Relation>,
}

/// A condition on two shared states. It has no run-time checks.
#[derive(Clone, Debug)]
pub struct Relation {
    /// In it, a global has its value in the later state.
    pub cond: Expr,
    /// For each variable that stands for a value in the earlier state, the global that it is of.
    pub olds: BTreeMap<Var, Var>,
    /// The clause.
    pub span: Span,
}

/// A variable that only the holder of a mutex may use.
#[derive(Clone, Debug)]
pub struct Guarded {
    /// The variable.
    pub var: Var,
    /// The mutex.
    pub mutex: Var,
    /// The clause.
    pub span: Span,
}
