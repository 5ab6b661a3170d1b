//! Uses of what a C program never wrote. Its front end asserts that there are none.

use seqc_ir::Property;

use super::PropertyPass;

pub const PASS: PropertyPass = PropertyPass {
    is_only_for_c: true,
    ..PropertyPass::new(Property::Uninitialized, "use of an uninitialised value")
};
