//! Finds the variables that tasks may be using to keep out of each other's way.
//!
//! They are known by how they are used, so a spin lock or a flag of the user's own counts as much as a mutex or
//! a join.

use rustc_hash::FxHashMap;
use seqc_ir::BinOp::{Eq, Ne};
use seqc_ir::{Expr, ExprKind, Program, Stmt, StmtKind, Type, UnOp, Var, VarSet};

use super::is_shared;
use super::lineage::Lineage;

/// A Boolean that starts false, and that one task alone may set. Whoever finds it true comes after that.
#[derive(Clone, Copy)]
pub struct Latch {
    /// That task's position in task order.
    pub task: usize,
    /// How many latches it may set earlier in its text.
    pub rank: usize,
}

/// A shared variable, and whether it is zero exactly when `cond` holds, or exactly when it does not.
pub fn zero_test(cond: &Expr) -> Option<(&Var, bool)> {
    match cond.kind() {
        ExprKind::Var(var) if is_shared(var) => Some((var, false)),
        ExprKind::Unary(UnOp::Not, inner) => zero_test(inner).map(|(var, zero)| (var, !zero)),
        ExprKind::Binary(op @ (Eq | Ne), left, right) if right.as_const() == Some(0) => {
            Some((left.as_var().filter(|var| is_shared(var))?, *op == Eq))
        }
        _ => None,
    }
}

/// The variable that the statement sets to a constant or to the running task, and whether that is zero.
pub fn flag_write(stmt: &Stmt) -> Option<(&Var, bool)> {
    let StmtKind::Assign(place, value) = &stmt.kind else { return None };
    let is_plain = matches!(value.kind(), ExprKind::Const(_) | ExprKind::SelfTask);
    (is_plain && place.keys.is_empty()).then(|| (&place.var, value.as_const() == Some(0)))
}

/// The shared variables that are tested for zero, and written only by a [`flag_write`].
pub fn possible_locks(program: &Program) -> VarSet {
    let (mut tested, mut computed) = (VarSet::new(), VarSet::new());
    program.walk(&mut |stmt| match &stmt.kind {
        StmtKind::Assume(cond) | StmtKind::If(cond, ..) => {
            tested.extend(zero_test(cond).map(|(var, _)| var.clone()));
        }
        _ if flag_write(stmt).is_some() => {}
        _ => computed.extend(stmt.written().iter().filter(|var| var.is_global()).cloned()),
    });
    &tested - &computed
}

pub fn latches(program: &Program, lineage: &Lineage) -> FxHashMap<Var, Latch> {
    let mut found: FxHashMap<&Var, Option<Latch>> = FxHashMap::default();
    for (task, &id) in lineage.order.iter().enumerate() {
        let (mut is_alone, mut rank) = (task == 0, 0);
        for stmt in program[id].stmts() {
            is_alone &= stmt.posted().is_none();
            for var in stmt.written().iter().filter(|v| v.is_global() && *v.ty() == Type::Bool) {
                match flag_write(stmt) {
                    Some((_, true)) if is_alone => {}
                    Some((_, false)) if !is_alone => {
                        let latch = found.entry(var).or_insert_with(|| {
                            rank += 1;
                            Some(Latch { task, rank: rank - 1 })
                        });
                        latch.take_if(|latch| latch.task != task);
                    }
                    _ => _ = found.insert(var, None),
                }
            }
        }
    }
    found.into_iter().filter_map(|(var, latch)| Some((var.clone(), latch?))).collect()
}
