//! Finds the loops whose condition turns false after a number of trips that no execution can raise.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Expr, Label, Loop, LoopBound, Stmt, StmtKind, Var, VarSet, checkpoint, preorder};

use super::constants::Constants;
use super::{jump_target, written_within};
use crate::MAX_CONSTANT_TRIPS;

/// What is known at each label that has been jumped to.
type Jumps = FxHashMap<Label, Constants>;

/// Gives each loop in `body` that makes a constant number of trips a proven bound.
pub fn prove_bounds(body: &mut [Stmt], entry: &Constants) {
    in_block(body, Some(entry.clone()), &mut Jumps::default());
}

/// From what is known before `block` to what is known after it; `None` where control never is.
fn in_block(block: &mut [Stmt], known: Option<Constants>, jumps: &mut Jumps) -> Option<Constants> {
    block.iter_mut().fold(known, |known, stmt| match &stmt.kind {
        StmtKind::Label(label) => Constants::meet(known, jumps.remove(label)),
        _ => in_stmt(stmt, known?, jumps),
    })
}

fn in_stmt(stmt: &mut Stmt, mut known: Constants, jumps: &mut Jumps) -> Option<Constants> {
    checkpoint();
    if let StmtKind::Loop(repeat) = &mut stmt.kind {
        repeat.bound = count_trips(repeat, known.clone()).map_or(repeat.bound, LoopBound::Proven);
        known.forget(&written_within(stmt));
    }
    known.step(stmt);
    match &mut stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            let after_then = in_block(then, Some(known.clone()), jumps);
            Constants::meet(after_then, in_block(otherwise, Some(known), jumps))
        }
        StmtKind::Loop(repeat) => {
            let at_condition = in_block(&mut repeat.head, Some(known), jumps);
            in_block(&mut repeat.body, at_condition.clone(), jumps);
            at_condition
        }
        StmtKind::Atomic(body) => in_block(body, Some(known), jumps),
        StmtKind::Goto(label) => {
            let arrivals = Constants::meet(jumps.remove(label), Some(known));
            jumps.insert(label.clone(), arrivals?);
            None
        }
        StmtKind::Return => None,
        _ => Some(known),
    }
}

/// A write that every trip makes: of this expression, or else of something unknown.
type Update<'a> = (Var, Option<&'a Expr>);

/// Runs only the statements that the condition depends on.
fn count_trips(repeat: &Loop, mut known: Constants) -> Option<u32> {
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

    let limit = if head.is_empty() && body.is_empty() { 0 } else { MAX_CONSTANT_TRIPS };
    for trips in 0..=limit {
        run(&head, &mut known);
        if known.value(&repeat.cond)? == 0 {
            return Some(trips);
        }
        run(&body, &mut known);
    }
    None
}

fn updates<'a>(block: &'a [Stmt]) -> Vec<Update<'a>> {
    let label_of =
        |kind: &'a StmtKind| if let StmtKind::Label(it) = kind { Some(it) } else { None };
    let inner_labels: FxHashSet<_> = block.iter().filter_map(|it| label_of(&it.kind)).collect();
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
