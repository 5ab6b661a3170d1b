//! Values in words, as one task sees them.

use seqc_interp::{Machine, Naming, Scalar, State, TaskNames};
use seqc_ir::{Expr, Show};

use crate::steps::Binding;

pub struct View<'a> {
    pub machine: &'a Machine<'a>,
    pub state: &'a State,
    pub names: &'a TaskNames,
    /// The position of an unfinished task in the state.
    pub task: usize,
}

impl View<'_> {
    pub fn shown(&self, show: &Show) -> Binding {
        let value = match self.evaluate(&show.value) {
            Some(Scalar::Number(address)) if show.is_pointer => {
                self.machine.program.addresses.describe(address)
            }
            _ => self.scalar(&show.value),
        };
        (self.filled(&show.name.text, &show.name.values), value)
    }

    pub fn evaluate(&self, expr: &Expr) -> Option<Scalar> {
        self.machine.evaluate(self.state, self.task, expr).ok()
    }

    /// `text` with each `{}` replaced by the next of `values`.
    pub fn filled(&self, text: &str, values: &[Expr]) -> String {
        values.iter().fold(text.to_owned(), |text, it| text.replacen("{}", &self.scalar(it), 1))
    }

    /// What has not been chosen stays open, and shows as `*`.
    fn scalar(&self, expr: &Expr) -> String {
        self.evaluate(expr).map_or("*".to_owned(), |it| self.names.scalar(&it, expr.ty()))
    }
}
