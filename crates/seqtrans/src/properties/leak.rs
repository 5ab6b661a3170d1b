//! Blocks and threads that a C program leaves behind. Its front end asserts that there are none.

use seqc_ir::Property;

use super::PropertyPass;

pub const PASS: PropertyPass = PropertyPass {
    is_only_for_c: true,
    // The search for pointers cannot look into the store buffers of other tasks.
    needs_sc: true,
    ..PropertyPass::new(Property::Leak, "memory leak")
};
