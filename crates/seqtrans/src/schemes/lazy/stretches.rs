//! Cuts a task into the pieces that it runs or skips as a whole.

use rustc_hash::FxHashMap;
use seqc_ir::{Block, Builder, Label, Span, Stmt, StmtKind, preorder};

use crate::analysis::flow::falls_through;
use crate::analysis::jump_target;

/// The one way into a stretch of straight code.
pub enum Entry {
    /// The start of the task.
    Start,
    /// A `yield`.
    Switch(Option<Span>),
    /// A label that an earlier stretch jumps to.
    Label(Label),
}

/// Cuts a task at each switch point, and at each label that a jump reaches across such a cut.
pub fn split(body: Block) -> Vec<(Entry, Block)> {
    let mut stretches = vec![(Entry::Start, Vec::new())];
    let mut first_jump: FxHashMap<Label, usize> = FxHashMap::default();
    let mut b = Builder::default();
    hoist_yields(&mut b, body);
    for stmt in b.finish().0 {
        let current = stretches.len() - 1;
        match stmt.kind {
            StmtKind::Yield => stretches.push((Entry::Switch(stmt.span), Vec::new())),
            StmtKind::Label(label) if first_jump.get(&label).is_some_and(|&at| at < current) => {
                stretches.push((Entry::Label(label), Vec::new()));
            }
            _ => {
                for label in preorder(std::slice::from_ref(&stmt)).filter_map(jump_target) {
                    first_jump.entry(label.clone()).or_insert(current);
                }
                stretches[current].1.push(stmt);
            }
        }
    }
    stretches
}

/// Turns each `if` that holds a switch point into jumps.
fn hoist_yields(b: &mut Builder, block: Block) {
    for stmt in block {
        let yields = stmt.any(&Stmt::is_switch_point);
        match stmt.kind {
            StmtKind::If(cond, then, otherwise) if yields => {
                let (skip, join) = (Label::new("else"), Label::new("fi"));
                b.span = stmt.span;
                b.when(!cond, |b| b.goto(if otherwise.is_empty() { &join } else { &skip }));
                let goes_on = then.last().is_none_or(falls_through);
                hoist_yields(b, then);
                if !otherwise.is_empty() {
                    b.span = None;
                    b.when(goes_on, |b| b.goto(&join));
                    b.label(&skip);
                    hoist_yields(b, otherwise);
                }
                b.label(&join);
            }
            _ => b.keep(stmt),
        }
    }
}
