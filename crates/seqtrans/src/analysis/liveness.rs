//! Which locals hold a value that is still needed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use seqc_ir::{ExprKind, Label, Proc, Stmt, StmtKind, VarSet, checkpoint};

use super::numbering::{Node, number};

/// Tells `note` the locals that are needed across each simple statement. In a loop, its last word counts.
pub fn visit_live(proc: &Proc, note: &mut dyn FnMut(&Node, &VarSet)) {
    let at_exit: VarSet = proc.results.iter().cloned().collect();
    let (body, at_labels) = (number(&proc.body, &mut (0..)), FxHashMap::default());
    Liveness { at_labels, at_exit: &at_exit, note }.block(&body, at_exit.clone());
}

/// For each simple statement that satisfies `test`, in the order of the text, the locals that are needed across it.
pub fn live_at(proc: &Proc, test: impl Fn(&Stmt) -> bool) -> Vec<VarSet> {
    let mut found = BTreeMap::new();
    visit_live(proc, &mut |stmt, live| found.extend(test(stmt).then(|| (stmt.id, live.clone()))));
    found.into_values().collect()
}

struct Liveness<'a> {
    at_labels: FxHashMap<&'a Label, VarSet>,
    at_exit: &'a VarSet,
    note: &'a mut dyn FnMut(&Node, &VarSet),
}

impl<'a> Liveness<'a> {
    /// From the locals that are live after `block`, gives those that are live before it.
    fn block(&mut self, block: &'a [Node], mut live: VarSet) -> VarSet {
        for stmt in block.iter().rev() {
            checkpoint();
            match &stmt.kind {
                StmtKind::Label(label) => _ = self.at_labels.insert(label, live.clone()),
                StmtKind::Goto(label) => live.clone_from(&self.at_labels[label]),
                StmtKind::Return => live.clone_from(self.at_exit),
                StmtKind::If(..) => {
                    let mut in_then = self.block(&stmt.nested[0], live.clone());
                    live = self.block(&stmt.nested[1], live);
                    live.append(&mut in_then);
                }
                StmtKind::Loop(_) => {
                    let (head, body) = (&stmt.nested[0], &stmt.nested[1]);
                    add_reads(stmt, &mut live);
                    // What a trip needs of the one before, it needs of the entry too. So two passes settle it.
                    let in_body = self.block(body, VarSet::new());
                    let at_head = self.block(head, &live | &in_body);
                    live.append(&mut self.block(body, at_head));
                    live = self.block(head, live);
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
