//! Atomic sections that are begun and ended by calls.
//!
//! Those that follow the block structure become `Atomic`, which costs a scheme nothing. The rest count their
//! depth as they run.

use std::collections::HashMap;
use std::mem;

use itertools::Itertools;
use seqc_ir::{
    BinOp, Block, Expr, Label, Origin, Proc, Scope, Stmt, StmtKind, Type, Var, preorder,
};

use super::Draft;

pub struct Sections {
    /// Is assigned true where a section begins and false where one ends. It is in no finished program.
    marker: Var,
}

impl Default for Sections {
    fn default() -> Sections {
        Sections { marker: Var::new("section", Type::Bool, Scope::Task, Origin::Generated) }
    }
}

impl Sections {
    pub fn boundary(&self, begins: bool) -> StmtKind {
        StmtKind::Assign((&self.marker).into(), begins.into())
    }

    /// Replaces every boundary, and gives the variable that counts the depth, if one is needed.
    pub fn resolve(&self, drafts: &mut [Draft]) -> Option<Var> {
        let has_boundary = |proc: &Proc| proc.any(|stmt| self.begins(stmt).is_some());
        let mut procs: Vec<&mut Proc> =
            drafts.iter_mut().map(|draft| &mut draft.proc).filter(|p| has_boundary(p)).collect();
        let paired: Vec<Proc> = procs.iter().map(|proc| self.paired(proc, true)).collect();
        if !paired.iter().any(has_boundary) {
            procs.into_iter().zip(paired).for_each(|(proc, paired)| *proc = paired);
            return None;
        }
        let depth = Var::new("atomic_depth", Type::unsigned(8), Scope::Task, Origin::Generated);
        for proc in &mut procs {
            // Now a callee might end its caller's section.
            **proc = self.paired(proc, false);
            proc.rewrite(|b, stmt| match self.begins(&stmt) {
                Some(true) => {
                    b.switch_point();
                    b.increment(&depth);
                }
                Some(false) => {
                    let is_within = depth.get().binary(BinOp::Ne, Expr::zero(depth.ty()));
                    b.when(is_within, |b| b.assign(&depth, depth.get().predecessor()));
                }
                None => b.keep(stmt),
            });
        }
        Some(depth)
    }

    fn begins(&self, stmt: &Stmt) -> Option<bool> {
        match &stmt.kind {
            StmtKind::Assign(place, begins) if place.var == self.marker => begins.as_bool(),
            _ => None,
        }
    }

    fn paired(&self, proc: &Proc, across_calls: bool) -> Proc {
        let mut proc = proc.clone();
        let pairing = Pairing { sections: self, jumps: count_jumps(&proc.body), across_calls };
        pairing.block(&mut proc.body);
        proc
    }
}

fn count_jumps(block: &[Stmt]) -> HashMap<Label, usize> {
    let target =
        |stmt: &Stmt| if let StmtKind::Goto(to) = &stmt.kind { Some(to.clone()) } else { None };
    preorder(block).filter_map(target).counts()
}

struct Pairing<'a> {
    sections: &'a Sections,
    /// How many jumps of the whole procedure go to each label.
    jumps: HashMap<Label, usize>,
    across_calls: bool,
}

impl Pairing<'_> {
    fn block(&self, block: &mut Block) {
        let mut open = Vec::new();
        for mut stmt in mem::take(block) {
            stmt.blocks_mut().for_each(|nested| self.block(nested));
            match self.sections.begins(&stmt) {
                Some(true) => open.push(block.len()),
                Some(false) if self.close(block, &mut open) => continue,
                _ => {}
            }
            block.push(stmt);
        }
        // A section that ends the process needs no end of its own.
        let stops =
            |last: &Stmt| matches!(&last.kind, StmtKind::Assume(e) if e.as_bool() == Some(false));
        if block.last().is_some_and(stops) {
            while self.close(block, &mut open) {}
        }
    }

    /// Makes an `Atomic` of the end of `block`, from the innermost open section on, if it can.
    fn close(&self, block: &mut Block, open: &mut Vec<usize>) -> bool {
        let Some(begin) = open.pop().filter(|begin| self.is_sealed(&block[begin + 1..])) else {
            open.clear();
            return false;
        };
        block[begin].kind = StmtKind::Atomic(block.split_off(begin + 1));
        true
    }

    /// Whether control enters only at the top and leaves only at the bottom, at the same depth.
    fn is_sealed(&self, body: &[Stmt]) -> bool {
        let mut jumps = count_jumps(body);
        let sealed = preorder(body).all(|stmt| match &stmt.kind {
            StmtKind::Return => false,
            StmtKind::Call { .. } => self.across_calls,
            StmtKind::Label(label) => jumps.remove(label).as_ref() == self.jumps.get(label),
            _ => self.sections.begins(stmt).is_none(),
        });
        sealed && jumps.is_empty()
    }
}
