//! Sequential consistency: no write waits, so there is nothing to order.

use seqc_ir::MemoryModel;
use seqc_ir::StmtKind::{Fence, StoreBarrier};

use super::{MemoryPass, stores};

pub const PASS: MemoryPass = MemoryPass {
    model: MemoryModel::Sc,
    prepare: |program, _| stores::remove(program, |it| matches!(it.kind, Fence | StoreBarrier)),
    extension: |_, _| None,
};
