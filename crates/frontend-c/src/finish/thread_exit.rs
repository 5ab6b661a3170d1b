//! Ends a thread from within its calls: it sets a flag, and each caller that sees the flag returns.
//!
//! Every call is followed by a test of the flag at first. Only those that can succeed are kept.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Block, Origin, ProcId, Scope, StmtKind, Type, Var};

use super::Draft;

pub struct ThreadExit {
    /// Set while the thread is on its way out.
    pub exiting: Var,
    /// What the thread ends with.
    pub result: Var,
    /// The procedures that a call through a pointer may reach.
    pub addressed: Vec<ProcId>,
}

/// The callees that may end the thread. `None` is a call through a pointer.
type Exits = FxHashSet<Option<ProcId>>;

impl ThreadExit {
    pub fn new(pointer: Type) -> ThreadExit {
        let var = |name: &str, ty| Var::new(name, ty, Scope::Task, Origin::Generated);
        let (exiting, result) = (var("exiting", Type::Bool), var("exit_result", pointer));
        ThreadExit { exiting, result, addressed: Vec::new() }
    }

    /// `drafts` come in the order of their ids.
    pub fn exits(&self, drafts: &[&Draft]) -> Exits {
        let mut callers: FxHashMap<_, Vec<_>> =
            self.addressed.iter().map(|&proc| (Some(proc), vec![None])).collect();
        let mut pending = Vec::new();
        for (draft, caller) in drafts.iter().zip((0..).map(|id| Some(ProcId(id)))) {
            for &callee in &draft.callees {
                callers.entry(callee).or_default().push(caller);
            }
            pending.extend(draft.exits_thread.then_some(caller));
        }
        let mut exits = Exits::default();
        while let Some(callee) = pending.pop() {
            exits.insert(callee);
            pending.extend(callers.remove(&callee).unwrap_or_default());
        }
        exits
    }

    /// Drops the tests that cannot succeed, and gives the globals that the rest need.
    pub fn prune(&self, drafts: &mut [Draft]) -> Vec<Var> {
        let exits = self.exits(&Vec::from_iter(&*drafts));
        drafts.iter_mut().for_each(|draft| self.prune_block(&mut draft.proc.body, &exits));
        if exits.is_empty() { Vec::new() } else { vec![self.exiting.clone(), self.result.clone()] }
    }

    fn prune_block(&self, block: &mut Block, exits: &Exits) {
        let mut last_callee = None;
        block.retain_mut(|stmt| {
            stmt.blocks_mut().for_each(|nested| self.prune_block(nested, exits));
            let callee = mem::replace(&mut last_callee, stmt.callee());
            let is_test =
                matches!(&stmt.kind, StmtKind::If(cond, ..) if cond.as_var() == Some(&self.exiting));
            !is_test || exits.contains(&callee)
        });
    }
}
