//! Why a piece of C has no translation.

use seqc_ir::Span;

pub type Result<T> = std::result::Result<T, Failure>;

/// It matters only once the code that it is about is reached.
#[derive(Clone, Debug)]
pub struct Failure {
    /// If set, the C is valid but not modelled, and executions are cut there. Otherwise it is an error.
    pub is_cut: bool,
    pub message: String,
    pub span: Option<Span>,
}

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Failure {
        Failure { is_cut: false, message: message.into(), span: None }
    }

    pub fn unmodelled(what: impl Into<String>) -> Failure {
        Failure { is_cut: true, message: what.into(), span: None }
    }

    /// Gives it a place, unless it has a more exact one already.
    pub fn at(self, span: Span) -> Failure {
        Failure { span: self.span.or(Some(span)), ..self }
    }
}

pub fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::invalid(message))
}

/// `what` names the thing that is not modelled.
pub fn unmodelled<T>(what: impl Into<String>) -> Result<T> {
    Err(Failure::unmodelled(what))
}
