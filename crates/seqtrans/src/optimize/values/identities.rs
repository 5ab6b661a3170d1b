//! Rewrites that hold whatever the variables are. They undo C's way of passing conditions around as integers.

use seqc_ir::{Expr, fold};

/// A simpler form of an operator whose operands are simple already.
pub fn simplified(expr: &Expr) -> Option<Expr> {
    fold::rewrite(expr, fold::Level::Canonical)
}
