//! Total store order: the stores of a task reach memory in order, so a barrier adds nothing.

use seqc_ir::{MemoryModel, StmtKind};

use super::{MemoryPass, buffers, stores};

pub const PASS: MemoryPass = MemoryPass {
    model: MemoryModel::Tso,
    prepare: |program, preemption| {
        stores::remove(program, |stmt| matches!(stmt.kind, StmtKind::StoreBarrier));
        stores::buffer_stores(program, preemption);
    },
    extension: |program, lowering| buffers::install(program, lowering, buffers::Order::Total),
};
