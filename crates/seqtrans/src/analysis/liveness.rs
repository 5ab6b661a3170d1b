//! Which locals hold a value that is still needed.

use rustc_hash::FxHashMap;
use seqc_ir::{ExprKind, Label, Proc, Stmt, StmtKind, VarSet, walk};

use super::flow::StmtId;

/// The locals of an unrolled task that are needed after some switch point.
pub fn live_across_switches(body: &[Stmt]) -> VarSet {
    let mut lasting = VarSet::new();
    let mut note = |stmt: &Stmt, live: &VarSet| {
        if let StmtKind::Yield = stmt.kind {
            lasting.extend(live.iter().cloned());
        }
    };
    Liveness { at_labels: FxHashMap::default(), at_exit: VarSet::new(), note: &mut note }
        .block(body, VarSet::new());
    lasting
}

/// For each simple statement that satisfies `test`, in the order of the text, the locals that are needed across it.
pub fn live_at(proc: &Proc, test: impl Fn(&Stmt) -> bool) -> Vec<VarSet> {
    let mut found: FxHashMap<StmtId, VarSet> = FxHashMap::default();
    let mut note = |stmt: &Stmt, live: &VarSet| {
        found.extend(test(stmt).then(|| (stmt as StmtId, live.clone())))
    };
    let at_exit: VarSet = proc.results.iter().cloned().collect();
    Liveness { at_labels: FxHashMap::default(), at_exit: at_exit.clone(), note: &mut note }
        .block(&proc.body, at_exit);
    let mut in_order = Vec::new();
    walk(&proc.body, &mut |stmt| in_order.extend(found.remove(&(stmt as StmtId))));
    in_order
}

struct Liveness<'a> {
    at_labels: FxHashMap<&'a Label, VarSet>,
    at_exit: VarSet,
    /// Is told what is live across each statement. In a loop, the last word counts.
    note: &'a mut dyn FnMut(&Stmt, &VarSet),
}

impl<'a> Liveness<'a> {
    /// From the locals that are live after `block`, gives those that are live before it.
    fn block(&mut self, block: &'a [Stmt], mut live: VarSet) -> VarSet {
        for stmt in block.iter().rev() {
            match &stmt.kind {
                StmtKind::Label(label) => _ = self.at_labels.insert(label, live.clone()),
                StmtKind::Goto(label) => live.clone_from(&self.at_labels[label]),
                StmtKind::Return => live.clone_from(&self.at_exit),
                StmtKind::If(_, then, otherwise) => {
                    let mut in_then = self.block(then, live.clone());
                    live = self.block(otherwise, live);
                    live.append(&mut in_then);
                }
                StmtKind::Loop(repeat) => {
                    add_reads(stmt, &mut live);
                    // What a trip needs of the one before, it needs of the entry too. So two passes settle it.
                    let in_body = self.block(&repeat.body, VarSet::new());
                    let at_head = self.block(&repeat.head, &live | &in_body);
                    live.append(&mut self.block(&repeat.body, at_head));
                    live = self.block(&repeat.head, live);
                    continue;
                }
                StmtKind::Assign(place, _) if !place.keys.is_empty() => {}
                _ => stmt.written().iter().for_each(|var| _ = live.remove(var)),
            }
            (self.note)(stmt, &live);
            add_reads(stmt, &mut live);
        }
        live
    }
}

fn add_reads(stmt: &Stmt, live: &mut VarSet) {
    for expr in stmt.exprs() {
        expr.visit(&mut |part| match part.kind() {
            ExprKind::Var(var) if !var.is_global() => _ = live.insert(var.clone()),
            ExprKind::Forall(bound, _) => bound.iter().for_each(|var| _ = live.remove(var)),
            _ => {}
        });
    }
}
