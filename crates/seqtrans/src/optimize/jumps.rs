//! Removes jumps that go nowhere, code that is never reached, and labels that nothing jumps to.

use rustc_hash::FxHashSet;
use seqc_ir::{Block, Label, StmtKind, checkpoint};

use crate::analysis::flow::falls_through;

pub fn tidy(body: &mut Block) {
    drop_unreached(body, &mut FxHashSet::default());
    drop_idle_jumps(body, Vec::new());
    drop_unreached(body, &mut FxHashSet::default());
}

/// Returns whether the end of the block is reached. `targets` are the labels that have been jumped to.
fn drop_unreached(block: &mut Block, targets: &mut FxHashSet<Label>) -> bool {
    let mut is_reached = true;
    block.retain_mut(|stmt| {
        checkpoint();
        match &mut stmt.kind {
            StmtKind::Label(label) if targets.remove(label) => is_reached = true,
            StmtKind::Label(_) => return false,
            _ if !is_reached => return false,
            StmtKind::If(_, then, otherwise) => {
                is_reached = drop_unreached(then, targets) | drop_unreached(otherwise, targets);
            }
            StmtKind::Goto(label) => {
                targets.insert(label.clone());
                is_reached = false;
            }
            _ => {
                stmt.blocks_mut().for_each(|nested| _ = drop_unreached(nested, targets));
                is_reached = falls_through(stmt);
            }
        }
        true
    });
    is_reached
}

/// `next` are the labels that control comes to from the end of the block, with nothing in between.
fn drop_idle_jumps(block: &mut Block, mut next: Vec<Label>) {
    block.reverse();
    block.retain_mut(|stmt| {
        checkpoint();
        match &mut stmt.kind {
            StmtKind::Label(label) => next.push(label.clone()),
            StmtKind::Goto(label) if next.contains(label) => return false,
            StmtKind::If(_, then, otherwise) => {
                drop_idle_jumps(then, next.clone());
                drop_idle_jumps(otherwise, next.clone());
                if then.is_empty() && otherwise.is_empty() {
                    return false;
                }
                next.clear();
            }
            _ => {
                stmt.blocks_mut().for_each(|nested| drop_idle_jumps(nested, Vec::new()));
                next.clear();
            }
        }
        true
    });
    block.reverse();
}
