//! Errors about names.

use seqc_ir::{Diagnostic, Span};

use super::Lowerer;
use crate::Name;
use crate::errors::{Reported, unknown};

/// What a name can stand for. Each kind has names of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Variable,
    Function,
    Procedure,
    Type,
    Label,
}

impl<'a> Lowerer<'a> {
    pub fn duplicate(&mut self, name: Name, first: Span) -> Reported {
        let error = Diagnostic::error(format!("{name} is declared twice")).at(name.span);
        self.report(error.label(first, "first declared here"))
    }

    /// Reports the first use of a name as a kind of thing that it is not.
    pub fn undeclared(&mut self, kind: Kind, name: Name<'a>) -> Reported {
        if self.errors.is_closed() || !self.unknown.insert((kind, name.text)) {
            return Reported;
        }
        let Some((actual, usage)) = self.confused_with(kind, name.text) else {
            let known = self.names(kind).into_iter();
            return self.report(unknown(&format!("{kind} named"), name, known));
        };
        let error = Diagnostic::error(format!("{name} is a {actual}, not a {kind}"));
        self.report(error.at(name.span).help(usage))
    }

    /// What the name stands for instead, if that is easily taken for `kind`, and how to use it.
    fn confused_with(&self, kind: Kind, name: &str) -> Option<(Kind, String)> {
        let is_variable = self.values.contains_key(name) || self.frame.scope.contains_key(name);
        Some(match kind {
            Kind::Function | Kind::Variable if self.procs.contains_key(name) => {
                (Kind::Procedure, format!("call it in a statement: `call x := {name:.60}(...)`"))
            }
            Kind::Procedure | Kind::Variable if self.funcs.contains_key(name) => {
                (Kind::Function, format!("apply it in an expression: `x := {name:.60}(...)`"))
            }
            Kind::Function if is_variable => {
                (Kind::Variable, format!("read a map with brackets: `{name:.60}[...]`"))
            }
            _ => return None,
        })
    }

    fn names(&self, kind: Kind) -> Vec<&'a str> {
        match kind {
            Kind::Variable => {
                let locals = self.frame.scope.keys().copied();
                self.values.keys().copied().chain(locals).chain(["true", "false"]).collect()
            }
            Kind::Function => self.funcs.keys().copied().collect(),
            Kind::Procedure => self.procs.keys().copied().collect(),
            Kind::Type => {
                self.types.keys().copied().chain(["bool", "int", "mutex", "task"]).collect()
            }
            Kind::Label => self.frame.labels.keys().copied().collect(),
        }
    }
}
