//! Control that leaves its course: `setjmp` and `longjmp`, the end of a thread, and interruptions.

use seqc_c_memory::Storage;
use seqc_ir::{Expr, Label, fold};

use super::{Lowerer, Mode, Syntax, Value};
use crate::failure::Result;
use crate::types::{CType, Int};

impl Lowerer<'_> {
    /// A pointer that tells this place and this activation from all others.
    pub fn frame_object(&mut self, syntax: Syntax) -> Value {
        let span = self.span(syntax);
        let object = self.memory.declare("setjmp", Storage::Automatic, Some(1), span);
        let pointer = self.memory.allocate(&mut self.body.prologue, object, None);
        self.memory.release(&mut self.body.epilogue, object, pointer.clone());
        Value::word(pointer, &CType::void().pointer())
    }

    /// Gives 0, and then the value of each jump to `frame`.
    pub fn landing(&mut self, frame: Expr) -> Value {
        let (zero, resume) = (fold::number(0, &Int::INT.ir()), Label::new("setjmp"));
        let value = self.body.prologue.save("jumped", zero.clone());
        self.body.b.assign(&value, zero);
        self.body.place(&resume);
        self.body.landings.span = self.body.b.span;
        self.procs.unwinding.land(&mut self.body.landings, frame, &value, &resume);
        Value::int(self.snapshot("jumped", value.get()), Int::INT)
    }

    pub fn jump(&mut self, frame: Expr, value: Expr) {
        self.procs.unwinding.aim(&mut self.body.b, frame);
        self.unwind_with(value);
    }

    /// Returns from one call after another, up to a landing or the end of the thread.
    pub fn unwind_with(&mut self, result: Expr) {
        self.body.unwinds = true;
        self.body.b.assign(&self.procs.unwinding.result, result);
        self.body.b.assign(&self.procs.unwinding.exiting, true);
        let way_out = self.way_out();
        self.body.b.keep_all(way_out);
        self.body.reachable = false;
    }

    /// Lets a signal's handler run here, or the thread be cancelled, in a program where that can happen.
    pub fn interruption_point(&mut self) -> Result<()> {
        // The helpers of the models make up steps that must not be split.
        let is_within_step = self.in_model() && self.frame.function.starts_with("__seqc_");
        if self.is_interruptible && self.mode == Mode::Run && self.body.reachable && !is_within_step
        {
            let point = self.library_symbol("__seqc_interruption_point");
            self.call_procedure(point, Vec::new())?;
        }
        Ok(())
    }
}
