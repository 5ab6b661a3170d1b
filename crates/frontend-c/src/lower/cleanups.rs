//! The attribute `cleanup`: a call on each way out of a variable's scope.

use std::ops::Range;

use seqc_ir::{Claim, CutKind, Label, StmtKind};

use super::{Lowerer, Lvalue, Operand, Repr, Value};
use crate::failure::{Result, invalid};
use crate::types::CType;

/// Where a `goto`, `break`, `continue` or `return` goes.
#[derive(Clone, PartialEq)]
pub enum Jump {
    /// With an offset in the text, at which the same variables are in scope as at the label.
    To(Label, usize),
    Return,
}

/// A variable with the attribute, while it is in scope.
pub struct Cleanup {
    function: Value,
    address: Value,
    scope: Range<usize>,
    /// The jumps that leave the scope, each with where it goes first to make the call.
    exits: Vec<(Jump, Label)>,
}

impl<'a> Lowerer<'a> {
    /// Has `function` called with the address of `variable`, whose scope starts at the offset `start`.
    pub fn open_cleanup(
        &mut self,
        function: Operand<'a>,
        variable: &Lvalue,
        start: usize,
    ) -> Result<()> {
        let Some(block) = self.frame.blocks.last().filter(|_| !self.is_unevaluated()) else {
            return Ok(());
        };
        let scope = start..block.end;
        let (function, address) = (self.value(function)?, self.address_of(variable)?);
        if !matches!(function.repr, Repr::Function(_)) {
            return invalid("`cleanup` needs the name of a function");
        }
        self.frame.cleanups.push(Cleanup { function, address, scope, exits: Vec::new() });
        self.body.unwinding_cleanups += usize::from(self.unwinding_runs_cleanups());
        Ok(())
    }

    /// Jumps, by way of the cleanups whose scopes that leaves.
    pub fn take_jump(&mut self, jump: Jump) {
        if !self.body.reachable {
            return;
        }
        let stays = |it: &Cleanup| matches!(&jump, Jump::To(_, at) if it.scope.contains(at));
        match (self.frame.cleanups.last_mut().filter(|it| !stays(it)), jump) {
            (Some(Cleanup { exits, .. }), jump) => {
                let known = exits.iter().position(|(other, _)| *other == jump);
                let index = known.unwrap_or(exits.len());
                exits.extend(known.is_none().then(|| (jump, Label::new("cleanup"))));
                self.body.goto(&exits[index].1);
            }
            (None, Jump::To(label, _)) => self.body.goto(&label),
            (None, Jump::Return) => {
                self.b().leave();
                self.body.reachable = false;
            }
        }
    }

    /// Ends the scopes of all cleanups but the first `outer`.
    pub fn close_cleanups(&mut self, outer: usize) {
        while self.frame.cleanups.len() > outer
            && let Some(Cleanup { function, address, exits, .. }) = self.frame.cleanups.pop()
        {
            self.body.unwinding_cleanups -= usize::from(self.unwinding_runs_cleanups());
            let call = |this: &mut Self| {
                if this.body.reachable {
                    let args = vec![address.clone()];
                    this.attempt(|this| this.call_value(&function, args, &CType::void()));
                }
            };
            call(self);
            let after = Label::new("cleaned");
            for (jump, label) in exits {
                self.body.goto(&after);
                self.body.place_if_used(&label);
                call(self);
                self.take_jump(jump);
            }
            self.body.place_if_used(&after);
        }
    }

    fn unwinding_runs_cleanups(&self) -> bool {
        self.units.get(self.frame.unit).dialect.has_exceptions
    }

    /// What has to come before the procedure unwinds from here.
    pub fn cut_before_unwinding(&self) -> Option<StmtKind> {
        let what = "unwinding past a variable with the attribute `cleanup`, under -fexceptions";
        let cut = || StmtKind::Assert(false.into(), Claim::Uncut(CutKind::unmodelled(what)));
        (self.body.unwinding_cleanups > 0).then(cut)
    }
}
