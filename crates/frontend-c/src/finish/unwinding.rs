//! Ends a thread from within its calls: it sets a flag, and each caller that sees the flag returns.
//!
//! Every call is followed by a test of the flag at first. Only those that can succeed are kept.

use std::mem;

use seqc_ir::{Block, Origin, ProcId, Scope, StmtKind, Type, Var};

use super::Draft;

pub struct Unwinding {
    /// Set while the thread is on its way out.
    pub exiting: Var,
    /// What the thread ends with.
    pub result: Var,
    /// The procedures that a call through a pointer may reach.
    pub addressed: Vec<ProcId>,
}

/// Tells for a callee, or for a call through a pointer, whether it may end the thread.
pub struct Exits(Vec<bool>);

impl Exits {
    pub fn includes(&self, callee: Option<ProcId>) -> bool {
        self.0[node(callee)]
    }
}

fn node(callee: Option<ProcId>) -> usize {
    callee.map_or(0, |proc| proc.0 + 1)
}

impl Unwinding {
    pub fn new(pointer: Type) -> Unwinding {
        let var = |name: &str, ty| Var::new(name, ty, Scope::Task, Origin::Generated);
        let (exiting, result) = (var("exiting", Type::Bool), var("exit_result", pointer));
        Unwinding { exiting, result, addressed: Vec::new() }
    }

    /// `drafts` come in the order of their ids.
    pub fn exits<'d>(&self, drafts: impl ExactSizeIterator<Item = &'d Draft>) -> Exits {
        let mut callers = vec![Vec::new(); drafts.len() + 1];
        let mut pending = Vec::new();
        self.addressed.iter().for_each(|&proc| callers[node(Some(proc))].push(node(None)));
        for (id, draft) in drafts.enumerate() {
            let caller = node(Some(ProcId(id)));
            draft.callees.iter().for_each(|&callee| callers[node(callee)].push(caller));
            pending.extend(draft.exits_thread.then_some(caller));
        }
        let mut exits = vec![false; callers.len()];
        while let Some(node) = pending.pop() {
            exits[node] = true;
            pending.append(&mut callers[node]);
        }
        Exits(exits)
    }

    /// Drops the tests that cannot succeed, and gives the globals that the rest need.
    pub fn prune(&self, drafts: &mut [Draft]) -> Vec<Var> {
        let exits = self.exits(drafts.iter());
        drafts.iter_mut().for_each(|draft| self.prune_block(&mut draft.proc.body, &exits));
        let is_used = exits.0.contains(&true);
        if is_used { vec![self.exiting.clone(), self.result.clone()] } else { Vec::new() }
    }

    fn prune_block(&self, block: &mut Block, exits: &Exits) {
        let mut last_callee = None;
        block.retain_mut(|stmt| {
            stmt.blocks_mut().for_each(|nested| self.prune_block(nested, exits));
            let own = if let StmtKind::Call { proc, .. } = stmt.kind { Some(proc) } else { None };
            let callee = mem::replace(&mut last_callee, own);
            let is_test =
                matches!(&stmt.kind, StmtKind::If(cond, ..) if cond.as_var() == Some(&self.exiting));
            !is_test || exits.includes(callee)
        });
    }
}
