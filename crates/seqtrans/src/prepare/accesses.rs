//! States each single read and write of a shared variable as an `Access`.
//!
//! Outside `Atomic`, statements are split until each makes one access. The others stay as they are, and only get
//! marks of what they touch.

use rustc_hash::FxHashMap;
use seqc_ir::{Access, BinOp, Block, Builder, Expr, ExprKind, Program, Stmt, StmtKind, Var};

use crate::analysis::is_checked;

/// The variables that can race, each with its number as an object.
pub struct Shared(FxHashMap<Var, u32>);

/// What the marks of a statement's reads do besides.
#[derive(Clone, Copy, PartialEq)]
enum Marks {
    /// They are switch points, so a read that is skipped must not pass one.
    Switch,
    /// Nothing: they lie within `Atomic`.
    Silent,
}

impl Shared {
    pub fn of(program: &Program) -> Shared {
        Shared(program.mutable_globals().into_iter().zip(0..).collect())
    }

    /// Does all statements but waits.
    pub fn state_accesses(&self, b: &mut Builder, block: Block) {
        for mut stmt in block {
            let is_atomic = matches!(stmt.kind, StmtKind::Atomic(_));
            b.rebuild_nested(&mut stmt, |b, nested| match is_atomic {
                true => b.rewrite(nested, &mut |b, stmt| self.mark(b, stmt)),
                false => self.state_accesses(b, nested),
            });
            b.span = stmt.span;
            if stmt.is_wait() {
                b.keep(stmt);
            } else {
                b.keep_after(stmt, |b, stmt| self.split(b, stmt));
            }
        }
    }

    /// A wait reads its operand in one step, once it resumes.
    pub fn mark_wait(&self, b: &mut Builder, stmt: Stmt) {
        let marks = b.block(|b| {
            if stmt.is_wait() {
                self.mark_reads(b, &stmt, Marks::Silent);
            }
        });
        b.keep(stmt);
        if !marks.is_empty() {
            b.push(StmtKind::Atomic(marks));
        }
    }

    fn mark(&self, b: &mut Builder, stmt: Stmt) {
        b.keep_after(stmt, |b, stmt| {
            self.mark_reads(b, stmt, Marks::Silent);
            if let StmtKind::Assign(place, _) | StmtKind::Store(place, _) = &stmt.kind
                && self.0.contains_key(&place.var)
            {
                let keys = place.keys.iter().map(|key| in_local(b, key)).collect();
                self.access(b, &place.var, keys, true, true.into());
            }
        });
    }

    /// Leaves `stmt` with at most one access, and a switch point before it.
    fn split(&self, b: &mut Builder, stmt: &mut Stmt) {
        let reads: usize = stmt.exprs().map(|expr| self.count_reads(expr)).sum();
        let writes = stmt.written().iter().any(|var| self.0.contains_key(var));
        if reads + usize::from(writes) > 1 {
            stmt.map_exprs(|expr| self.load(b, expr));
        } else {
            self.mark_reads(b, stmt, Marks::Switch);
        }
        match &mut stmt.kind {
            StmtKind::Assign(place, value) | StmtKind::Store(place, value) if writes => {
                place.keys.iter_mut().for_each(|key| *key = in_local(b, key));
                // A task whose value fails a check never gets to the write.
                if value.any(&is_checked) {
                    *value = b.save("value", &*value).get();
                }
                self.access(b, &place.var, place.keys.clone(), true, true.into());
            }
            StmtKind::Unlock(_) => b.switch_point(),
            _ => {}
        }
    }

    fn count_reads(&self, expr: &Expr) -> usize {
        match expr.kind() {
            ExprKind::Var(_) | ExprKind::Forall(..) => self.occurs_in(expr).into(),
            _ => expr.operands().map(|operand| self.count_reads(operand)).sum(),
        }
    }

    /// Moves each shared read of `expr` to a statement of its own, in order of evaluation.
    fn load(&self, b: &mut Builder, expr: &Expr) -> Expr {
        if let Some((var, keys)) = self.as_read(expr) {
            let in_turn = |key| {
                let key = self.load(b, key);
                in_local(b, &key)
            };
            let keys: Vec<Expr> = keys.into_iter().map(in_turn).collect();
            let read = keys.iter().fold(var.get(), |map, key| map.at(key));
            self.access(b, var, keys, false, true.into());
            return b.save("read", read).get();
        }
        match expr.kind() {
            ExprKind::Forall(..) if self.occurs_in(expr) => {
                self.mark_expr(b, expr, &true.into(), Marks::Switch);
                b.save("read", expr).get()
            }
            ExprKind::Binary(op, left, right) if op.is_logical() && self.occurs_in(right) => {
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

    fn mark_reads(&self, b: &mut Builder, stmt: &Stmt, marks: Marks) {
        let exprs = stmt.exprs().filter(|expr| self.occurs_in(expr));
        exprs.for_each(|expr| self.mark_expr(b, expr, &true.into(), marks));
    }

    /// Marks the reads of `expr`, which is evaluated if `happens` holds.
    fn mark_expr(&self, b: &mut Builder, expr: &Expr, happens: &Expr, marks: Marks) {
        if let Some((var, keys)) = self.as_read(expr) {
            if keys.iter().all(|key| is_in_local(key)) {
                let keys = keys.into_iter().cloned().collect();
                return self.access(b, var, keys, false, happens.clone());
            }
            return b.when(happens, |b| {
                keys.iter().for_each(|key| self.mark_expr(b, key, &true.into(), marks));
                let keys = keys.iter().map(|key| in_local(b, key)).collect();
                self.access(b, var, keys, false, true.into());
            });
        }
        if let ExprKind::Forall(..) = expr.kind() {
            let mut vars = seqc_ir::VarSet::new();
            expr.visit_vars(&mut |var| vars.extend(self.0.contains_key(var).then(|| var.clone())));
            return vars.iter().for_each(|var| self.access(b, var, vec![], false, happens.clone()));
        }
        for (operand, guard) in expr.guarded_operands() {
            match guard {
                None => self.mark_expr(b, operand, happens, marks),
                Some(_) if !self.occurs_in(operand) => {}
                // Unlike a branch, `happens` need not be decidable unless there is a race to confirm.
                Some(guard) if marks == Marks::Silent && fits_in_access(&guard) => {
                    self.mark_expr(b, operand, &happens.and(guard), marks);
                }
                Some(guard) => {
                    b.when(happens.and(guard), |b| self.mark_expr(b, operand, &true.into(), marks));
                }
            }
        }
    }

    /// The variable and the keys, if `expr` is a shared variable or a part of one.
    fn as_read<'e>(&self, expr: &'e Expr) -> Option<(&'e Var, Vec<&'e Expr>)> {
        match expr.kind() {
            ExprKind::Var(var) if self.0.contains_key(var) => Some((var, Vec::new())),
            ExprKind::Select(map, key) => {
                let (var, mut keys) = self.as_read(map)?;
                keys.push(key);
                Some((var, keys))
            }
            _ => None,
        }
    }

    fn occurs_in(&self, expr: &Expr) -> bool {
        expr.any(&|part| part.as_var().is_some_and(|var| self.0.contains_key(var)))
    }

    fn access(&self, b: &mut Builder, var: &Var, keys: Vec<Expr>, writes: bool, happens: Expr) {
        let name = format!("{}{}", var.name(), "[{}]".repeat(keys.len())).into();
        let object = self.0[var];
        let access = Access { object, keys, extent: 1, happens, writes, atomic: false, name };
        b.push(StmtKind::Access(Box::new(access)));
    }
}

/// Whether evaluating `cond` needs no statements: no check, no witness, and no record of a cell.
fn fits_in_access(cond: &Expr) -> bool {
    match cond.kind() {
        ExprKind::Forall(..) => true,
        _ => cond.ty().is_scalar() && !is_checked(cond) && cond.operands().all(fits_in_access),
    }
}

fn is_in_local(key: &Expr) -> bool {
    key.as_const().is_some() || key.as_var().is_some_and(|var| !var.is_global())
}

fn in_local(b: &mut Builder, key: &Expr) -> Expr {
    if is_in_local(key) { key.clone() } else { b.save("key", key).get() }
}
