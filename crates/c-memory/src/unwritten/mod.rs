//! Keeps track of the bits that were never written.
//!
//! Before the placeholders are replaced, `uses` asserts that each value which is used [`is_written`]. Afterwards all
//! memory is plain variables, and `shadows` answers those questions. So no kind of access needs a rule here.

mod flows;
mod shadows;
mod uses;

use rustc_hash::FxHashSet;
use seqc_ir::{Builder, Claim, Expr, ExprKind, Origin, Program, Property, Scope, Type, Var};

pub use self::shadows::{answer_questions, ones};
use crate::Memory;

/// The name of the undeclared maps that ask whether their key is written.
const QUESTION: &str = "is written";

#[derive(Debug, Default)]
pub struct Unwritten {
    /// Whether a use of such a bit is a failure.
    pub is_checked: bool,
    /// The locals that a `Havoc` leaves unwritten.
    locals: FxHashSet<Var>,
}

impl Unwritten {
    pub fn copy_local(&mut self, original: &Var, copy: &Var) {
        if self.locals.contains(original) {
            self.locals.insert(copy.clone());
        }
    }
}

impl Memory {
    /// Makes it a failure to use a bit that was never written. To copy, mask or shift one is no use.
    pub fn check_initialisation(&mut self) {
        self.unwritten.is_checked = true;
    }

    /// Says that a `Havoc` of this local stands for the lack of a value, and not for a choice.
    pub fn starts_unwritten(&mut self, local: &Var) {
        self.unwritten.locals.insert(local.clone());
    }

    /// Fails unless all bits of `value` were written. It is for uses that the program does not show.
    pub fn require_written(&self, b: &mut Builder, value: &Expr) {
        if self.unwritten.is_checked && value.as_const().is_none() {
            b.assert(is_written(value), Claim::Keeps(Property::Uninitialized));
        }
    }

    pub(crate) fn check_uses(&self, program: &mut Program) {
        if self.unwritten.is_checked {
            uses::check_uses(&self.placeholders, program);
        }
    }
}

/// That all bits of `value` were written.
pub fn is_written(value: &Expr) -> Expr {
    let ty = Type::map(value.ty().clone(), Type::Bool);
    Var::new(QUESTION, ty, Scope::Global, Origin::Generated).get().at(value)
}

/// The value that `expr` asks about, if it comes from [`is_written`].
fn subject(expr: &Expr) -> Option<&Expr> {
    let ExprKind::Select(map, value) = expr.kind() else { return None };
    let is_question = |var: &Var| var.name() == QUESTION && var.origin() == Origin::Generated;
    map.as_var().is_some_and(is_question).then_some(value)
}
