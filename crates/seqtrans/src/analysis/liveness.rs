//! Which locals of an unrolled task hold a value that is needed after a switch point.

use rustc_hash::FxHashMap;
use seqc_ir::{Label, Stmt, StmtKind, VarSet};

pub fn live_across_switches(body: &[Stmt]) -> VarSet {
    let mut liveness = Liveness::default();
    liveness.block(body, VarSet::new());
    liveness.lasting
}

#[derive(Default)]
struct Liveness<'a> {
    at_labels: FxHashMap<&'a Label, VarSet>,
    lasting: VarSet,
}

impl<'a> Liveness<'a> {
    /// From the locals that are live after `block`, gives those that are live before it.
    fn block(&mut self, block: &'a [Stmt], mut live: VarSet) -> VarSet {
        for stmt in block.iter().rev() {
            match &stmt.kind {
                StmtKind::Yield => self.lasting.extend(live.iter().cloned()),
                StmtKind::Label(label) => _ = self.at_labels.insert(label, live.clone()),
                StmtKind::Goto(label) => live.clone_from(&self.at_labels[label]),
                StmtKind::Return => live.clear(),
                StmtKind::If(_, then, otherwise) => {
                    let mut in_then = self.block(then, live.clone());
                    live = self.block(otherwise, live);
                    live.append(&mut in_then);
                }
                StmtKind::Assign(place, _) if !place.keys.is_empty() => {}
                _ => stmt.written().iter().for_each(|var| _ = live.remove(var)),
            }
            for expr in stmt.exprs() {
                expr.visit_vars(&mut |var| live.extend((!var.is_global()).then(|| var.clone())));
            }
        }
        live
    }
}
