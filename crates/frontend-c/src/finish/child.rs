//! The child of a `fork`, whose only thread runs on within an atomic section that never ends.

use seqc_ir::{Claim, Expr, Program, StmtKind, Type, Var, fold};

/// Makes a deadlock of each wait that blocks while `is_child` holds, and lets no access race then.
pub fn run_alone(program: &mut Program, is_child: &Var) {
    program.rewrite(|b, mut stmt| {
        let ready = match &mut stmt.kind {
            StmtKind::Await(ready, _) => Some(ready.clone()),
            StmtKind::Lock(holder) => Some(holder.get().equals(Expr::zero(&Type::Task))),
            StmtKind::Access(access) => {
                access.happens = fold::all([access.happens.clone(), !is_child.get()]);
                None
            }
            _ => None,
        };
        if let Some(ready) = ready {
            b.when(is_child, |b| b.assert(ready, Claim::NoDeadlock));
        }
        b.keep(stmt);
    });
}
