//! The passes whose result both the interpreter and the schemes take.
//!
//! They fix what a segment is and where values are chosen, which stored results and source maps rely on.

mod accesses;
mod buffers;
mod cycles;
pub mod lint;
mod preempt;
mod runtime;
pub mod unwinding;
mod witnesses;

use seqc_ir::{Block, Builder, CallGraph, Edges, ProcId, Program, Stage, StmtKind};

pub use seqc_ir::Preemption;

/// Takes a front end's program to [`Stage::Prepared`].
pub fn prepare(mut program: Program, preemption: Preemption) -> Program {
    drop_unreachable_procs(&mut program);
    buffers::drop_idle_fences(&mut program);
    if program.store_buffers.is_some() {
        if preemption == Preemption::EveryAccess {
            buffers::state_stores(&mut program);
        }
        buffers::drain_at_ends(&mut program);
    }
    match preemption {
        Preemption::Cooperative => {}
        Preemption::EveryAccess => preempt::at_every_access(&mut program),
        Preemption::Stated => preempt::at_stated_accesses(&mut program),
    }
    runtime::state_checks(&mut program);
    witnesses::choose_witnesses(&mut program);
    if program.seeks_lassos {
        cycles::end_segments_in_loops(&mut program, preemption);
    }
    crate::check(&program, Stage::Prepared);
    program
}

/// The set-up and the monitor have no switch points.
fn rebuild_tasks(program: &mut Program, mut build: impl FnMut(&mut Builder, Block)) {
    for id in program.proc_ids() {
        if ![program.setup, program.monitor].contains(&Some(id)) {
            program[id].rebuild(&mut build);
        }
    }
}

fn drop_unreachable_procs(program: &mut Program) {
    let roots = [Some(program.main), program.setup, program.monitor].into_iter().flatten();
    let reachable = CallGraph::new(program, Edges::CallsAndPosts).reachable(roots);
    let mut new_ids = Vec::new();
    for (proc, keep) in
        std::mem::take(&mut program.procs).into_iter().zip(reachable.iter().copied())
    {
        new_ids.push(ProcId(program.procs.len()));
        program.procs.extend(keep.then_some(proc));
    }

    let renumber = |id: &mut ProcId| *id = new_ids[id.0];
    renumber(&mut program.main);
    for (id, mut contract) in std::mem::take(&mut program.contracts.of) {
        // Only the entry procedure can be reached without its checker.
        contract.checker = contract.checker.filter(|it| reachable[it.0]).map(|it| new_ids[it.0]);
        program.contracts.of.extend(reachable[id.0].then_some((new_ids[id.0], contract)));
    }
    program.setup.iter_mut().chain(&mut program.monitor).for_each(renumber);
    program.walk_mut(&mut |stmt| {
        if let StmtKind::Call { proc, .. } | StmtKind::Post { proc, .. } = &mut stmt.kind {
            renumber(proc);
        }
    });
}
