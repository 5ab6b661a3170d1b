//! A type for each stage of the pipeline. [`validate`](crate::validate) states their rules.

use derive_more::Deref;

use crate::{Program, Span, Spec, Type};

/// What a front end makes of a text.
#[derive(Clone, Debug)]
pub struct Source {
    /// Valid at [`Stage::Source`](crate::Stage::Source).
    pub program: Program,
    /// Where its language lets tasks be switched.
    pub preemption: Preemption,
    /// What the program takes for granted about the text.
    pub assumptions: Assumptions,
    /// Whether the text has an assertion, even one that the front end has dropped as unreachable.
    pub has_assertions: bool,
}

/// Where a program may leave out executions of its text, and no cut says so.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    /// A call of each function that has neither a body nor a model, and its name.
    pub opaque: Vec<(Span, String)>,
    /// The atomic operations that ask for less than sequential consistency, and are given more than they ask for.
    pub weak_orders: Vec<Span>,
    /// The first place that the program leaves more open than the source does, and what that is. A failure may then be
    /// none of the source's.
    pub left_open: Option<(Span, String)>,
}

/// Where tasks may be switched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preemption {
    /// Only at the switch points that the program states.
    Cooperative,
    /// Also before every read and write of shared state.
    EveryAccess,
    /// Each shared access is stated as an `Access`. Also before whatever may keep a segment from completing.
    Stated,
}

/// A concurrent program whose switch points and choices are fixed, with the question about it. This is what the
/// interpreter runs.
#[derive(Clone, Debug, Deref)]
pub struct Prepared {
    /// Valid at [`Stage::Prepared`](crate::Stage::Prepared).
    #[deref]
    pub program: Program,
    /// What it was prepared for.
    pub spec: Spec,
}

/// A concurrent program in which tasks only `post` and `yield`. This is what the optimiser and the schemes take.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// Valid at [`Stage::Lowered`](crate::Stage::Lowered).
    pub program: Program,
    /// The index that has replaced the type `task`.
    pub tasks: Type,
}

/// A program without tasks, as a verifier takes it. It is valid at [`Stage::Sequential`](crate::Stage::Sequential).
#[derive(Clone, Debug, Deref)]
pub struct Sequential(pub Program);
