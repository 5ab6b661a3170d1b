//! Named labels, their addresses, and the jumps to them.

use std::mem;

use lang_c::ast::Identifier;
use lang_c::span::Node;
use seqc_c_syntax::Named;
use seqc_ir::{BinOp, Claim, Label, Span, fold};

use super::cleanups::Jump;
use super::{Lowerer, Operand, Value};
use crate::failure::{Failure, Result, invalid};
use crate::types::CType;

/// A label's address is this plus its offset in the text, so it is neither null nor in any object.
const CODE_START: usize = 0x1000;

pub struct UserLabel {
    label: Label,
    is_placed: bool,
    first_use: Span,
}

impl<'a> Lowerer<'a> {
    pub fn named_label(&mut self, name: &'a Node<Identifier>) -> Result<()> {
        if self.frame.uses.jumped_to.contains(name.name()) {
            let user_label = self.user_label(name.name(), self.span(name.span));
            if mem::replace(&mut user_label.is_placed, true) {
                return invalid(format!("the label `{}` is defined twice", name.name()));
            }
            let label = user_label.label.clone();
            self.body.place(&label);
        }
        Ok(())
    }

    pub fn goto(&mut self, name: &'a Node<Identifier>) {
        let label = self.user_label(name.name(), self.span(name.span)).label.clone();
        let offset = self.frame.uses.labels.get(name.name()).copied().unwrap_or_default();
        self.take_jump(Jump::To(label, offset));
    }

    /// `&&name`.
    pub fn label_address(&self, name: &str) -> Result<Value> {
        let Some(offset) = self.frame.uses.labels.get(name) else {
            return invalid(format!("there is no label `{name}`"));
        };
        let address = fold::number((CODE_START + offset) as u64, &self.memory.pointer_type());
        Ok(Value::word(address, &CType::void().pointer()))
    }

    /// `goto *target`. As in gcc, it runs no cleanup.
    pub fn computed_goto(&mut self, target: Operand<'a>) -> Result<()> {
        let (span, address) =
            (self.span(target.span), self.operand_as(target, CType::void().pointer())?);
        let address = self.materialize("target", address);
        for name in self.frame.uses.computed_targets(target.span.start) {
            let here = self.label_address(name).and_then(|here| self.word(&here))?;
            let label = self.user_label(name, span).label.clone();
            self.when(fold::binary(BinOp::Eq, &address, &here), |this| this.body.goto(&label));
        }
        if self.body.reachable {
            self.b().assert(false, Claim::ValidAccess);
            self.body.end_process();
        }
        Ok(())
    }

    fn user_label(&mut self, name: &'a str, first_use: Span) -> &mut UserLabel {
        let new = || UserLabel { label: Label::new(name), is_placed: false, first_use };
        self.frame.labels.entry(name).or_insert_with(new)
    }

    pub fn report_missing_labels(&mut self) {
        for (name, label) in mem::take(&mut self.frame.labels) {
            if !label.is_placed {
                let failure = Failure::invalid(format!("there is no label `{name}`"));
                self.report(failure.at(label.first_use));
            }
        }
    }
}
