//! Partial store order: a store may overtake those to other locations, but not across a barrier.

use seqc_ir::MemoryModel;

use super::{MemoryPass, buffers, stores};

pub const PASS: MemoryPass = MemoryPass {
    model: MemoryModel::Pso,
    prepare: stores::buffer_stores,
    extension: |program, lowering| buffers::install(program, lowering, buffers::Order::PerLocation),
};
