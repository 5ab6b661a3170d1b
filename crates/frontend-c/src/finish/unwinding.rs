//! Leaves calls early, to end a thread or for `longjmp`: a flag is set, and each caller that sees it returns, unless
//! the jump is to one of its own `setjmp`s.
//!
//! Every call is followed by a test of the flag at first. Only those that can succeed are kept.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{
    Block, Builder, Expr, Label, Origin, ProcId, Scope, StmtKind, Type, Var, fold, walk_mut,
};

use super::Draft;

pub struct Unwinding {
    /// Set while the thread is on its way out.
    pub exiting: Var,
    /// What the thread ends with, or `setjmp` gives.
    pub result: Var,
    /// The frame object of the `setjmp`, or null. There is none in a program that has no landing.
    target: Var,
    /// Stands for the way out of each procedure, until that is complete.
    pub way_out: Label,
    /// The procedures that a call through a pointer may reach.
    pub addressed: Vec<ProcId>,
}

/// The callees that may unwind. `None` is a call through a pointer.
type Exits = FxHashSet<Option<ProcId>>;

impl Unwinding {
    pub fn new(pointer: Type) -> Unwinding {
        let var = |name: &str, ty| Var::new(name, ty, Scope::Task, Origin::Generated);
        let (exiting, result) = (var("exiting", Type::Bool), var("exit_result", pointer.clone()));
        let (target, way_out) = (var("jump_target", pointer), Label::new("unwind"));
        Unwinding { exiting, result, target, way_out, addressed: Vec::new() }
    }

    pub fn aim(&self, b: &mut Builder, frame: Expr) {
        b.assign(&self.target, frame);
    }

    /// Ends a jump to `frame` by going to `resume`, with the jump's value in `value`.
    pub fn land(&self, b: &mut Builder, frame: Expr, value: &Var, resume: &Label) {
        b.when(self.target.get().equals(frame), |b| {
            b.assign(value, fold::cast(&self.result.get(), value.ty()));
            b.clear_all([&self.exiting, &self.target]);
            b.goto(resume);
        });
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
            pending.extend(draft.unwinds.then_some(caller));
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
        for draft in drafts.iter_mut() {
            self.prune_block(&mut draft.proc.body, &exits);
            self.build_way_out(draft);
        }
        let has_jumps =
            drafts.iter().any(|draft| draft.proc.any(|it| it.written().contains(&self.target)));
        let globals = [&self.exiting, &self.result].into_iter().filter(|_| !exits.is_empty());
        globals.chain(has_jumps.then_some(&self.target)).cloned().collect()
    }

    /// It is a plain return, unless there are landings to try first.
    fn build_way_out(&self, draft: &mut Draft) {
        let (label, landings) = (Label::new("unwind"), mem::take(&mut draft.landings));
        let mut is_taken = false;
        walk_mut(&mut draft.proc.body, &mut |stmt| {
            if matches!(&stmt.kind, StmtKind::Goto(to) if *to == self.way_out) {
                is_taken = !landings.is_empty();
                stmt.kind = if is_taken { StmtKind::Goto(label.clone()) } else { StmtKind::Return };
            }
        });
        if is_taken {
            draft.proc.rebuild(|b, body| {
                b.keep_all(body);
                b.leave();
                b.label(&label);
                b.keep_all(landings);
            });
        }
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
