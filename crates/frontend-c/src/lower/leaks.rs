//! What the property `leak` needs to be told. When it is off, none of this emits anything.

use seqc_ir::{Block, Property, Span};

use super::emit::builder_at;
use super::{Lowerer, Repr, Value};

impl Lowerer<'_> {
    pub fn checks_leaks(&self) -> bool {
        self.options.properties.contains(&Property::Leak)
    }

    pub fn check_leaks(&mut self, has_frames: bool) {
        if self.checks_leaks() {
            self.memory.check_leaks(&mut self.body.b, has_frames);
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

    /// Code that seqc does not see may keep or free the blocks that it is given.
    pub fn give_away(&mut self, args: &[Value]) {
        for arg in args {
            if let (true, Repr::Pointer(address)) = (self.checks_leaks(), &arg.repr) {
                let pointer = self.pointer(address);
                self.memory.keep(&mut self.body.b, pointer);
            }
        }
    }
}
