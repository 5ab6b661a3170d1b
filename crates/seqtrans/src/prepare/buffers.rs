//! Says which writes wait in a store buffer, and where a task drains its own.

use std::collections::BTreeMap;
use std::mem;

use seqc_ir::{
    Block, Builder, Expr, Proc, ProcId, Program, Scope, Stmt, StmtKind, StoreBuffers, Var, VarSet,
};

/// Removes the fences that order nothing under the program's memory model.
pub fn drop_idle_fences(program: &mut Program) {
    let buffers = program.store_buffers;
    let is_idle = |stmt: &Stmt| match stmt.kind {
        StmtKind::Fence => buffers.is_none(),
        StmtKind::StoreBarrier => !matches!(buffers, Some(StoreBuffers { per_location: true, .. })),
        _ => false,
    };
    if program.any(is_idle) {
        program.rewrite(|b, stmt| b.keep_all(Vec::from_iter((!is_idle(&stmt)).then_some(stmt))));
    }
}

/// For a program whose front end states no accesses: each write of a shared scalar outside `Atomic` is buffered.
pub fn state_stores(program: &mut Program) {
    let shared = program.mutable_globals();
    super::rebuild_tasks(program, |b, body| state_in(b, body, &shared));
}

fn state_in(b: &mut Builder, block: Block, shared: &VarSet) {
    let mut is_drained = false;
    for mut stmt in block {
        let follows_fence = mem::replace(&mut is_drained, matches!(stmt.kind, StmtKind::Fence));
        if follows_fence && matches!(stmt.kind, StmtKind::Atomic(_)) {
            b.keep(stmt);
            continue;
        }
        for nested in stmt.blocks_mut() {
            *nested = b.block(|b| state_in(b, mem::take(nested), shared));
        }
        b.span = stmt.span;
        b.keep_after(stmt, |b, stmt| {
            let mut is_wide = stmt.exprs().any(|expr| reads_whole_map(expr, shared));
            if let StmtKind::Assign(place, value) = &stmt.kind
                && place.var.scope() == Scope::Global
            {
                match value.ty().is_scalar() {
                    true => stmt.kind = StmtKind::Store(place.clone(), value.clone()),
                    false => is_wide = true,
                }
            }
            if is_wide {
                b.bypass_store_buffer("a whole map in a store buffer");
            }
        });
    }
}

fn reads_whole_map(expr: &Expr, shared: &VarSet) -> bool {
    match expr.as_place() {
        Some(place) => {
            shared.contains(&place.var) && !expr.ty().is_scalar()
                || place.keys.iter().any(|key| reads_whole_map(key, shared))
        }
        None => expr.operands().any(|operand| reads_whole_map(operand, shared)),
    }
}

/// A procedure may be both called and posted, so each task gets one of its own to end in.
pub fn drain_at_ends(program: &mut Program) {
    let mut with_drain = BTreeMap::new();
    for id in program.posted().into_iter().chain([program.main]) {
        let task = draining(&program[id], id);
        with_drain.insert(id, program.add_proc(task));
    }
    program.main = with_drain[&program.main];
    program.walk_mut(&mut |stmt| {
        if let StmtKind::Post { proc, .. } = &mut stmt.kind {
            *proc = with_drain[proc];
        }
    });
}

fn draining(task: &Proc, proc: ProcId) -> Proc {
    let params = task.copy_of_params();
    let args = params.iter().map(Var::get).collect();
    Proc::generated(&task.name, params, |b| {
        let results = task.results.iter().map(|it| b.local("unused", it.ty().clone())).collect();
        b.push(StmtKind::Call { proc, args, results });
        b.push(StmtKind::Fence);
    })
}
