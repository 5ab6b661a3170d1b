//! Drops the arbitrary first values that nothing can read.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use seqc_ir::{Label, Proc, Stmt, StmtKind, Var};

/// Puts in front of the body those of `havocs` whose local it may read, or return, before it has
/// assigned the whole of it. The body's jumps must go forward and outward.
pub fn prepend_live_havocs(proc: &mut Proc, havocs: Vec<Stmt>) {
    let mut analysis = Analysis {
        index: havocs.iter().map(|havoc| &havoc.written()[0]).zip(0..).collect(),
        results: &proc.results,
        live: FixedBitSet::with_capacity(havocs.len()),
        unset_at: FxHashMap::default(),
    };
    let mut unset = FixedBitSet::with_capacity(havocs.len());
    unset.insert_range(..);
    analysis.block(&proc.body, &mut unset);
    analysis.leave(&mut unset);
    let live = analysis.live;
    let kept = havocs.into_iter().zip(0..).filter(|&(_, at)| live[at]).map(|(havoc, _)| havoc);
    proc.body.splice(..0, kept);
}

/// Follows the set of locals that may still hold their first value. It only shrinks along a path,
/// so one pass over a loop is enough.
struct Analysis<'a> {
    index: FxHashMap<&'a Var, usize>,
    results: &'a [Var],
    live: FixedBitSet,
    unset_at: FxHashMap<&'a Label, FixedBitSet>,
}

impl<'a> Analysis<'a> {
    fn block(&mut self, block: &'a [Stmt], unset: &mut FixedBitSet) {
        block.iter().for_each(|stmt| self.stmt(stmt, unset));
    }

    fn stmt(&mut self, stmt: &'a Stmt, unset: &mut FixedBitSet) {
        seqc_ir::checkpoint();
        if let StmtKind::Loop(repeat) = &stmt.kind {
            self.block(&repeat.head, unset);
        }
        stmt.exprs().for_each(|expr| expr.visit_vars(&mut |var| self.read(var, unset)));
        match &stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                let mut other = unset.clone();
                self.block(then, unset);
                self.block(otherwise, &mut other);
                unset.union_with(&other);
            }
            StmtKind::Loop(repeat) => self.block(&repeat.body, &mut unset.clone()),
            StmtKind::Atomic(body) => self.block(body, unset),
            StmtKind::Goto(label) => {
                self.unset_at.entry(label).or_default().union_with(unset);
                unset.clear();
            }
            StmtKind::Label(label) => {
                unset.union_with(&self.unset_at.remove(label).unwrap_or_default());
            }
            StmtKind::Return => self.leave(unset),
            StmtKind::Assign(place, _) if !place.keys.is_empty() => self.read(&place.var, unset),
            StmtKind::Lock(place) | StmtKind::Unlock(place) => self.read(&place.var, unset),
            _ => {
                let written = stmt.written().iter().filter_map(|var| self.index.get(var));
                written.for_each(|&at| unset.remove(at));
            }
        }
    }

    fn read(&mut self, var: &Var, unset: &FixedBitSet) {
        self.live.extend(self.index.get(var).copied().filter(|&at| unset[at]));
    }

    fn leave(&mut self, unset: &mut FixedBitSet) {
        self.results.iter().for_each(|result| self.read(result, unset));
        unset.clear();
    }
}
