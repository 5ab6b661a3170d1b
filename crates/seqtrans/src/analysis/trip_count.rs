//! Finds the loops whose condition turns false after a number of trips that no execution can raise.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Expr, Label, Loop, LoopBound, Stmt, StmtKind, Var, VarSet, checkpoint, preorder};

use super::constants::Constants;
use super::{jump_target, written_within};

/// Gives each loop in `body` that makes a constant number of trips, up to `limit`, a proven bound.
pub fn prove_bounds(body: &mut [Stmt], entry: &Constants, limit: u32) {
    Prover { limit, jumps: FxHashMap::default() }.block(body, Some(entry.clone()));
}

struct Prover {
    limit: u32,
    jumps: FxHashMap<Label, Option<Constants>>,
}

impl Prover {
    /// From what is known before `block` to what is known after it; `None` where control never is.
    fn block(&mut self, block: &mut [Stmt], mut known: Option<Constants>) -> Option<Constants> {
        for stmt in block {
            checkpoint();
            known = match &stmt.kind {
                StmtKind::Label(label) => {
                    Constants::meet(known, self.jumps.remove(label).flatten())
                }
                _ => known.and_then(|known| self.stmt(stmt, known)),
            };
        }
        known
    }

    fn stmt(&mut self, stmt: &mut Stmt, mut known: Constants) -> Option<Constants> {
        if let StmtKind::Loop(repeat) = &mut stmt.kind {
            if let Some(trips) = count_trips(repeat, known.clone(), self.limit) {
                repeat.bound = LoopBound::Proven(trips);
            }
            written_within(stmt).iter().for_each(|var| known.set(var, None));
        }
        known.step(stmt);
        match &mut stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                let after_then = self.block(then, Some(known.clone()));
                Constants::meet(after_then, self.block(otherwise, Some(known)))
            }
            StmtKind::Loop(repeat) => {
                let at_condition = self.block(&mut repeat.head, Some(known));
                self.block(&mut repeat.body, at_condition.clone());
                at_condition
            }
            StmtKind::Atomic(body) => self.block(body, Some(known)),
            StmtKind::Goto(label) => {
                let arrivals = self.jumps.entry(label.clone()).or_default();
                *arrivals = Constants::meet(arrivals.take(), Some(known));
                None
            }
            StmtKind::Return => None,
            _ => Some(known),
        }
    }
}

/// A write that every trip makes: of this expression, or else of something unknown.
type Update<'a> = (Var, Option<&'a Expr>);

/// Runs only the statements that the condition depends on.
fn count_trips(repeat: &Loop, mut known: Constants, limit: u32) -> Option<u32> {
    let (mut head, mut body) = (updates(&repeat.head), updates(&repeat.body));
    let relevant = dependencies(&repeat.cond, head.iter().chain(&body));
    head.retain(|(var, _)| relevant.contains(var));
    body.retain(|(var, _)| relevant.contains(var));
    let run = |updates: &[Update], known: &mut Constants| {
        for (var, value) in updates {
            checkpoint();
            known.set(var, value.and_then(|value| known.value(value)));
        }
    };

    let limit = if head.is_empty() && body.is_empty() { 0 } else { limit };
    for trips in 0..=limit {
        run(&head, &mut known);
        if known.value(&repeat.cond)? == 0 {
            return Some(trips);
        }
        run(&body, &mut known);
    }
    None
}

fn updates(block: &[Stmt]) -> Vec<Update<'_>> {
    let inner_labels: FxHashSet<&Label> = block
        .iter()
        .filter_map(|stmt| if let StmtKind::Label(label) = &stmt.kind { Some(label) } else { None })
        .collect();
    let mut updates = Vec::new();
    // A write between a jump and its label may be skipped.
    let mut skipping_to: Vec<&Label> = Vec::new();
    for stmt in block {
        match &stmt.kind {
            StmtKind::Assign(place, value)
                if skipping_to.is_empty() && place.keys.is_empty() && !place.var.is_global() =>
            {
                updates.push((place.var.clone(), Some(value)));
            }
            StmtKind::Label(label) => skipping_to.retain(|&pending| pending != label),
            _ => updates.extend(written_within(stmt).into_iter().map(|var| (var, None))),
        }
        let jumps = preorder(std::slice::from_ref(stmt)).filter_map(jump_target);
        skipping_to.extend(jumps.filter(|label| inner_labels.contains(label)));
    }
    updates
}

fn dependencies<'a>(cond: &Expr, updates: impl Iterator<Item = &'a Update<'a>>) -> VarSet {
    let mut sources: FxHashMap<&Var, Vec<&Expr>> = FxHashMap::default();
    updates.for_each(|(var, value)| sources.entry(var).or_default().extend(value));
    let mut relevant = VarSet::new();
    let mut pending = vec![cond];
    while let Some(expr) = pending.pop() {
        expr.visit_vars(&mut |var| {
            if relevant.insert(var.clone()) {
                pending.extend(sources.remove(var).unwrap_or_default());
            }
        });
    }
    relevant
}
