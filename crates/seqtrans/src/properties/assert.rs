//! Assertions, contracts and invariants, which the front ends have stated already.

use seqc_ir::Property;

use super::PropertyPass;

pub const PASS: PropertyPass =
    PropertyPass { is_default: true, ..PropertyPass::new(Property::Assert, "assertion failed") };
