//! What the property `leak` needs to be told. When it is off, none of this emits anything.

use seqc_ir::{Block, Expr, Property, Span, Var};

use super::emit::builder_at;
use super::{Lowerer, Repr, Value};
use crate::failure::Result;

impl Lowerer<'_> {
    pub fn checks_leaks(&self) -> bool {
        self.options.properties.contains(&Property::Leak)
    }

    pub fn check_leaks(&mut self, has_frames: bool) {
        if self.checks_leaks() {
            self.memory.check_leaks(&mut self.body.b, has_frames);
        }
    }

    pub fn keep(&mut self, pointer: Expr) {
        if self.checks_leaks() {
            self.memory.keep(&mut self.body.b, pointer);
        }
    }

    /// `rest`, for which the variables of `main` are dead.
    pub fn leaving_main(&mut self, span: Span, rest: Block) -> Block {
        let mut b = builder_at(Some(span));
        if self.checks_leaks() {
            self.memory.leave_main(&mut b);
        }
        b.keep_all(rest);
        b.finish().0
    }

    /// A variable whose block has ended keeps nothing reachable.
    pub fn clear_at_end_of_block(&mut self, var: &Var) {
        let may_point = var.ty().width() >= self.options.pointer_bits.into();
        if self.checks_leaks()
            && may_point
            && self.is_in_inner_block()
            && !self.is_unevaluated()
            && let Some(block) = self.frame.blocks.last_mut()
        {
            block.epilogue.clear(var);
        }
    }

    /// `value`, in a form that reads none of the variables which the end of this block clears.
    pub fn outliving_block(&mut self, value: Value) -> Result<Value> {
        if !self.checks_leaks()
            || self.is_unevaluated()
            || value.ty.is_void()
            || value.as_const().is_some()
        {
            return Ok(value);
        }
        let vars = self.temporaries("value", &value.ty)?;
        self.assign_leaves(&vars, &value)?;
        Ok(Value::from_vars(&vars, &value.ty))
    }

    /// Code that seqc does not see may keep or free the blocks that it is given.
    pub fn give_away(&mut self, args: &[Value]) {
        for arg in args {
            if let (true, Repr::Pointer(address)) = (self.checks_leaks(), &arg.repr) {
                let pointer = self.pointer(address);
                self.keep(pointer);
            }
        }
    }
}
