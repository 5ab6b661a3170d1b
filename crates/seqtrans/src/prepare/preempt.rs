//! Adds a switch point before every single access to shared state, and before whatever may keep the rest of a
//! segment from happening: otherwise no other task would see the writes that came before it.

use std::mem;

use seqc_ir::{
    BinOp, Block, Builder, CallGraph, Edges, Expr, ExprKind, Program, Stmt, StmtKind, VarSet,
};

use crate::analysis::mentions;

pub fn add_switch_points(program: &mut Program) {
    let pass = Preempt {
        shared: program.mutable_globals(),
        graph: CallGraph::new(program, Edges::CallsAndPosts),
    };
    for id in program.proc_ids() {
        if ![program.setup, program.monitor].contains(&Some(id)) {
            program[id].rebuild(|b, body| pass.block(b, body));
            merge_adjacent_yields(&mut program[id].body);
        }
    }
}

struct Preempt {
    shared: VarSet,
    graph: CallGraph,
}

impl Preempt {
    fn block(&self, b: &mut Builder, block: Block) {
        for mut stmt in block {
            if !matches!(stmt.kind, StmtKind::Atomic(_)) {
                for nested in stmt.blocks_mut() {
                    *nested = b.block(|b| self.block(b, mem::take(nested)));
                }
            }
            b.span = stmt.span;
            if stmt.is_switch_point() {
                b.keep(stmt);
            } else {
                b.keep_after(stmt, |b, stmt| self.split(b, stmt));
            }
        }
    }

    /// Leaves `stmt` with at most one access, and a switch point before it.
    fn split(&self, b: &mut Builder, stmt: &mut Stmt) {
        let reads: usize = stmt.exprs().map(|expr| self.count_reads(expr)).sum();
        let writes = stmt.written().iter().filter(|var| self.shared.contains(var)).count();
        if reads + writes > 1 {
            stmt.map_exprs(|expr| self.load(b, expr));
        }
        if writes > 0 || reads == 1 || self.may_not_complete(stmt) {
            b.switch_point();
        }
    }

    fn may_not_complete(&self, stmt: &Stmt) -> bool {
        let is_checked = |part: &Expr| matches!(part.kind(), ExprKind::Checked(..));
        match stmt.kind {
            StmtKind::Assume(_) | StmtKind::Loop(_) | StmtKind::Atomic(_) => true,
            StmtKind::Call { proc, .. } if self.graph.is_recursive(proc) => true,
            _ => stmt.exprs().any(|expr| expr.any(&is_checked)),
        }
    }

    fn count_reads(&self, expr: &Expr) -> usize {
        match expr.kind() {
            ExprKind::Var(_) | ExprKind::Forall(..) => mentions(expr, &self.shared).into(),
            _ => expr.operands().map(|operand| self.count_reads(operand)).sum(),
        }
    }

    /// Moves each shared read of `expr` to a statement of its own, in order of evaluation.
    fn load(&self, b: &mut Builder, expr: &Expr) -> Expr {
        match expr.kind() {
            _ if self.is_one_read(expr) => {
                let read = self.load_keys(b, expr);
                b.switch_point();
                b.save("read", read).get()
            }
            ExprKind::Binary(op, left, right)
                if op.is_logical() && mentions(right, &self.shared) =>
            {
                let left = self.load(b, left);
                match op {
                    BinOp::And => self.load_either(b, left, right, &false.into()),
                    BinOp::Or => self.load_either(b, left, &true.into(), right),
                    _ => self.load_either(b, left, right, &true.into()),
                }
            }
            ExprKind::Ite(cond, then, otherwise) => {
                let cond = self.load(b, cond);
                self.load_either(b, cond, then, otherwise)
            }
            _ => expr.map_operands(|operand| self.load(b, operand)),
        }
    }

    fn load_either(&self, b: &mut Builder, cond: Expr, then: &Expr, otherwise: &Expr) -> Expr {
        let result = b.local("either", then.ty().clone());
        let load_result = |b: &mut Builder, side: &Expr| {
            let value = self.load(b, side);
            b.assign(&result, value);
        };
        b.branch(cond, |b| load_result(b, then), |b| load_result(b, otherwise));
        result.get()
    }

    /// A shared variable, a part of one, or a quantifier over shared state.
    fn is_one_read(&self, expr: &Expr) -> bool {
        match expr.kind() {
            ExprKind::Var(_) | ExprKind::Forall(..) => mentions(expr, &self.shared),
            ExprKind::Select(map, _) => self.is_one_read(map),
            _ => false,
        }
    }

    fn load_keys(&self, b: &mut Builder, read: &Expr) -> Expr {
        match read.kind() {
            ExprKind::Select(map, key) => self.load_keys(b, map).at(self.load(b, key)),
            _ => read.clone(),
        }
    }
}

fn merge_adjacent_yields(block: &mut Block) {
    let is_yield = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Yield);
    block.dedup_by(|second, first| is_yield(first) && is_yield(second));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(merge_adjacent_yields);
}
