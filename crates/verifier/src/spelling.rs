//! What the back ends spell alike.

use rustc_hash::FxHashSet;
use seqc_ir::{BinOp, Namer, Origin, Var};

/// What the name of a variable or procedure starts with: `of_source`, unless it is generated.
pub fn prefix(origin: Origin, of_source: &str) -> &str {
    if origin == Origin::Generated { "seqc_" } else { of_source }
}

/// A new name for a local, which hides none of the `outer` ones.
pub fn local_name(namer: &mut Namer, var: &Var, outer: &FxHashSet<String>) -> String {
    let mut names = std::iter::repeat_with(|| namer.fresh(prefix(var.origin(), "l_"), var.name()));
    names.find(|name| !outer.contains(name)).expect("names never run out")
}

/// An operator as in C, or for an implication as in Boogie.
pub fn symbol(op: BinOp) -> &'static str {
    match op {
        BinOp::And => "&&",
        BinOp::Or => "||",
        BinOp::Implies => "==>",
        BinOp::Eq => "==",
        BinOp::Ne => "!=",
        BinOp::Lt => "<",
        BinOp::Le => "<=",
        BinOp::Gt => ">",
        BinOp::Ge => ">=",
        BinOp::Add => "+",
        BinOp::Sub => "-",
        BinOp::Mul => "*",
        BinOp::Div => "/",
        BinOp::Rem => "%",
        BinOp::BitAnd => "&",
        BinOp::BitOr => "|",
        BinOp::BitXor => "^",
        BinOp::Shl => "<<",
        BinOp::Shr => ">>",
    }
}
