//! Turns backward jumps into loops.
//!
//! `l: A; goto l; B` becomes `l: loop { A; goto again; goto out; again: } out: B`, where the jump
//! may be anywhere within the loop's last statement. Where two such stretches overlap, the one that
//! starts first grows to hold the other.

use std::mem;

use rustc_hash::FxHashMap;
use seqc_ir::{Block, Label, Loop, LoopBound, Span, Stmt, StmtKind};

use super::{goto, place};

/// Every jump in `body` must go outward.
pub fn make_loops(body: &mut Block) {
    Finder::default().block(body);
}

/// The jumps back to one label.
struct Repetition {
    /// Where they go instead: the end of the loop's body.
    again: Label,
    /// The last statement of the label's block that holds one.
    last: usize,
}

#[derive(Default)]
struct Finder {
    /// The index of the current statement in each enclosing block, outermost first.
    path: Vec<usize>,
    /// The labels passed so far, each with its block's place in `path`.
    passed: FxHashMap<Label, usize>,
    repetitions: FxHashMap<Label, Repetition>,
}

impl Finder {
    fn block(&mut self, block: &mut Block) {
        let depth = self.path.len();
        for (index, stmt) in block.iter_mut().enumerate() {
            self.path.push(index);
            match &mut stmt.kind {
                StmtKind::Label(label) => _ = self.passed.insert(label.clone(), depth),
                StmtKind::Goto(label) => self.redirect(label),
                _ => stmt.blocks_mut().for_each(|nested| self.block(nested)),
            }
            self.path.pop();
        }
        self.wrap(block);
    }

    fn redirect(&mut self, label: &mut Label) {
        let Some(&depth) = self.passed.get(label) else { return };
        let first =
            || Repetition { again: Label::new(&format!("{}_again", label.name())), last: 0 };
        let repetition = self.repetitions.entry(label.clone()).or_insert_with(first);
        repetition.last = self.path[depth];
        *label = repetition.again.clone();
    }

    fn wrap(&mut self, block: &mut Block) {
        // For each loop under construction: its jumps, its label's span and what comes before it.
        let mut open: Vec<(Repetition, Option<Span>, Block)> = Vec::new();
        for (index, stmt) in mem::take(block).into_iter().enumerate() {
            let span = stmt.span;
            let starts = match &stmt.kind {
                StmtKind::Label(label) => self.repetitions.remove(label),
                _ => None,
            };
            block.push(stmt);
            open.extend(starts.map(|repetition| (repetition, span, mem::take(block))));
            while let Some((repetition, span, before)) = open.pop_if(|top| top.0.last <= index) {
                let body = mem::replace(block, before);
                block.extend(repeat(body, &repetition.again, span));
            }
        }
    }
}

fn repeat(mut body: Block, again: &Label, span: Option<Span>) -> [Stmt; 2] {
    let out = Label::new("out");
    let goes_on = |last: &mut Stmt| matches!(&last.kind, StmtKind::Goto(label) if label == again);
    if body.pop_if(goes_on).is_none() {
        // The loop is left at its last statement, so a trace must not show the label again.
        body.push(goto(&out, body.last().map_or(span, |last| last.span)));
    }
    body.push(place(again, span));
    let repeat = Loop { head: Vec::new(), cond: true.into(), body, bound: LoopBound::Open };
    [Stmt { kind: StmtKind::Loop(Box::new(repeat)), span }, place(&out, span)]
}
