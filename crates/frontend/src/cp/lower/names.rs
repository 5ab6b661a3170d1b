//! Errors about names.

use seqc_ir::{Diagnostic, Span};

use super::Lowerer;
use crate::cp::ast::Name;
use crate::errors::{Reported, closest, quote};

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
        self.report(
            Diagnostic::error(format!("{} is declared twice", quote(name.text)))
                .at(name.span)
                .label(first, "first declared here"),
        )
    }

    /// Reports the first use of a name as a kind of thing that it is not.
    pub fn undeclared(&mut self, kind: Kind, name: Name<'a>) -> Reported {
        if self.errors.is_closed() || !self.unknown.insert((kind, name.text)) {
            return Reported;
        }
        let quoted = quote(name.text);
        let (message, help) = match self.confused_with(kind, name.text) {
            Some((actual, usage)) => (format!("{quoted} is a {actual}, not a {kind}"), Some(usage)),
            None => {
                let other = closest(name.text, self.names(kind).into_iter());
                let help = other.map(|other| format!("did you mean `{other}`?"));
                (format!("there is no {kind} named {quoted}"), help)
            }
        };
        self.report(Diagnostic { help, ..Diagnostic::error(message).at(name.span) })
    }

    /// What the name stands for instead, if that is easily taken for `kind`, and how to use it.
    fn confused_with(&self, kind: Kind, name: &str) -> Option<(Kind, String)> {
        let is_variable = self.values.has(name) || self.frame.scope.contains_key(name);
        Some(match kind {
            Kind::Function | Kind::Variable if self.procs.has(name) => {
                (Kind::Procedure, format!("call it in a statement: `call x := {name:.60}(...)`"))
            }
            Kind::Procedure | Kind::Variable if self.funcs.has(name) => {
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
                self.values.names().chain(locals).chain(["true", "false"]).collect()
            }
            Kind::Function => self.funcs.names().collect(),
            Kind::Procedure => self.procs.names().collect(),
            Kind::Type => self.types.names().chain(["bool", "int", "mutex", "task"]).collect(),
            Kind::Label => self.frame.labels.keys().copied().collect(),
        }
    }
}
