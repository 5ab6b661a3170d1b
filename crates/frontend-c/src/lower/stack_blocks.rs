//! `alloca`, whose blocks all live until the procedure returns.

use seqc_c_memory::Storage;
use seqc_ir::{Expr, Loop, LoopBound, StmtKind, fold};

use super::{Lowerer, Syntax, Value};
use crate::types::CType;

/// The ghost cell in which a block keeps the one that the same call made before. No model has this slot.
const EARLIER_SLOT: u32 = u32::MAX;

impl Lowerer<'_> {
    pub fn stack_block(&mut self, size: Expr, syntax: Syntax) -> Value {
        let (span, word) = (self.span(syntax), self.memory.pointer_type());
        let name = format!("alloca@{}", self.sources.line(span));
        let (memory, body) = (&mut self.memory, &mut self.body);
        let object = memory.declare(&name, Storage::Automatic, None, span);
        let latest = body.prologue.save("latest", fold::number(0, &word));
        let block = memory.allocate_another(&mut body.b, object, size);
        body.b.assign(memory.ghost(EARLIER_SLOT, word.clone(), block.clone()), &latest);
        body.b.assign(&latest, &block);

        let release_latest = body.epilogue.block(|b| {
            let earlier = b.save("earlier", memory.ghost(EARLIER_SLOT, word, latest.get()).get());
            memory.release(b, object, latest.get());
            b.assign(&latest, &earlier);
        });
        let (head, cond) = (Vec::new(), fold::truth(&latest.get()));
        let all = Loop { head, cond, body: release_latest, bound: LoopBound::Open };
        body.epilogue.push(StmtKind::Loop(Box::new(all)));
        Value::word(block, &CType::void().pointer())
    }
}
