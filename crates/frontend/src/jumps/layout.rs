//! Finds the jumps that go into a statement from outside.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Block, Diagnostic, Label, Span, Stmt, StmtKind};

/// A statement's position in the order of [`seqc_ir::walk`].
pub type Position = usize;

/// The inward jumps of a body.
#[derive(Default)]
pub struct Layout {
    /// The statements that are jumped into, at any depth.
    pub entered: FxHashSet<Position>,
    /// For each inward jump, the outermost statement that it enters.
    pub enters: FxHashMap<Position, Position>,
    /// The targets of inward jumps, numbered from 1 in the order of the text.
    pub targets: FxHashMap<Label, u32>,
}

impl Layout {
    /// Fails on a jump into `Atomic`.
    pub fn of(body: &Block) -> Result<Layout, Diagnostic> {
        let mut collector = Collector::default();
        collector.block(body, None);
        let homes: FxHashMap<&Label, usize> = collector.labels.iter().copied().collect();
        let mut layout = Layout::default();
        let mut targets = FxHashSet::default();
        for &(jump, label, span) in &collector.jumps {
            seqc_ir::checkpoint();
            let mut region = &collector.regions[homes[label]];
            while let Some(owner) = region.owner.filter(|_| !region.positions.contains(&jump)) {
                if let StmtKind::Atomic(_) = owner.stmt.kind {
                    return Err(Diagnostic::error("a jump cannot go into an atomic block")
                        .at(span)
                        .label(owner.stmt.span, "its target is in this block"));
                }
                layout.entered.insert(owner.position);
                layout.enters.insert(jump, owner.position);
                targets.insert(label);
                region = &collector.regions[owner.region];
            }
        }
        let in_order = collector.labels.iter().filter(|(label, _)| targets.contains(label));
        layout.targets = in_order.map(|&(label, _)| label.clone()).zip(1..).collect();
        Ok(layout)
    }
}

/// A block, with all that is nested in it.
struct Region<'a> {
    positions: Range<Position>,
    owner: Option<Owner<'a>>,
}

/// The statement that a block is part of.
#[derive(Clone, Copy)]
struct Owner<'a> {
    stmt: &'a Stmt,
    position: Position,
    region: usize,
}

#[derive(Default)]
struct Collector<'a> {
    next: Position,
    regions: Vec<Region<'a>>,
    labels: Vec<(&'a Label, usize)>,
    jumps: Vec<(Position, &'a Label, Option<Span>)>,
}

impl<'a> Collector<'a> {
    fn block(&mut self, block: &'a Block, owner: Option<Owner<'a>>) {
        let region = self.regions.len();
        self.regions.push(Region { positions: self.next..self.next, owner });
        for stmt in block {
            let position = self.next;
            self.next += 1;
            match &stmt.kind {
                StmtKind::Label(label) => self.labels.push((label, region)),
                StmtKind::Goto(label) => self.jumps.push((position, label, stmt.span)),
                _ => {}
            }
            let owner = Owner { stmt, position, region };
            stmt.blocks().for_each(|nested| self.block(nested, Some(owner)));
        }
        self.regions[region].positions.end = self.next;
    }
}
