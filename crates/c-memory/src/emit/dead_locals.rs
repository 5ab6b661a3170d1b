//! Removes the locals that folding has left without a reader.

use rustc_hash::FxHashSet;
use seqc_ir::{Block, Expr, Proc, Stmt, StmtKind, Var, walk};

pub fn drop_unread_locals(proc: &mut Proc) {
    let mut needed: FxHashSet<Var> = proc.params.iter().chain(&proc.results).cloned().collect();
    let mut sources: rustc_hash::FxHashMap<&Var, Vec<&Stmt>> = Default::default();
    let mut pending: Vec<&Stmt> = Vec::new();
    walk(&proc.body, &mut |stmt| match only_sets(stmt) {
        Some(local) if !needed.contains(local) => sources.entry(local).or_default().push(stmt),
        _ => pending.push(stmt),
    });
    while let Some(stmt) = pending.pop() {
        let mut need = |var: &Var| {
            if needed.insert(var.clone()) {
                pending.extend(sources.remove(var).unwrap_or_default());
            }
        };
        stmt.written().iter().for_each(&mut need);
        stmt.exprs().for_each(|expr| expr.visit_vars(&mut need));
    }
    retain_needed(&mut proc.body, &needed);
    proc.locals.retain(|local| needed.contains(local));
}

/// The local, if the statement does nothing but give it a value.
fn only_sets(stmt: &Stmt) -> Option<&Var> {
    let StmtKind::Assign(place, _) = &stmt.kind else { return None };
    (!place.var.is_global() && !stmt.exprs().any(Expr::may_fail)).then_some(&place.var)
}

fn retain_needed(block: &mut Block, needed: &FxHashSet<Var>) {
    block.retain(|stmt| only_sets(stmt).is_none_or(|local| needed.contains(local)));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|nested| retain_needed(nested, needed));
}
