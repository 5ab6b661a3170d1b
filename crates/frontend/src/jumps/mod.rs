//! Turns arbitrary jumps into the IR's: forward and outward, with `Loop` as the only repetition.
//!
//! No statement is copied, and code that nothing jumps into or back over stays as it is.

mod backward;
mod inward;
mod layout;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;
use seqc_ir::{Block, Diagnostic, Label, Proc, Span, Stmt, StmtKind};

use crate::limits::MAX_NESTING;

/// Rewrites a body whose jumps may go to any of its labels, and drops the labels that none goes to.
///
/// Fails on a jump into `Atomic`, and on loops nested beyond the limit.
pub fn structure_jumps(proc: &mut Proc) -> Result<(), Diagnostic> {
    if proc.any(|stmt| target(stmt).is_some()) {
        inward::open_branches(proc)?;
        inward::enter_loops(proc)?;
        backward::make_loops(&mut proc.body);
        check_nesting(&proc.body, 0)?;
        // The new loops may hold the targets of forward jumps.
        inward::enter_loops(proc)?;
    }
    let targets = proc.stmts().filter_map(target).cloned().collect();
    keep_labels(&mut proc.body, &targets);
    Ok(())
}

fn target(stmt: &Stmt) -> Option<&Label> {
    if let StmtKind::Goto(label) = &stmt.kind { Some(label) } else { None }
}

fn check_nesting(block: &Block, loops: usize) -> Result<(), Diagnostic> {
    block.iter().try_for_each(|stmt| {
        let loops = loops + usize::from(matches!(stmt.kind, StmtKind::Loop(_)));
        if loops > MAX_NESTING {
            let message = format!("jumps make loops that are nested more than {MAX_NESTING} deep");
            return Err(Diagnostic::error(message).at(stmt.span));
        }
        stmt.blocks().try_for_each(|nested| check_nesting(nested, loops))
    })
}

fn keep_labels(block: &mut Block, targets: &FxHashSet<Label>) {
    block.retain(|stmt| !matches!(&stmt.kind, StmtKind::Label(label) if !targets.contains(label)));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|nested| keep_labels(nested, targets));
}

fn goto(label: &Label, span: Option<Span>) -> Stmt {
    Stmt { kind: StmtKind::Goto(label.clone()), span }
}

fn place(label: &Label, span: Option<Span>) -> Stmt {
    Stmt { kind: StmtKind::Label(label.clone()), span }
}
