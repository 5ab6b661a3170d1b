//! Which statements commute with the steps of other tasks (Lipton, CACM 1975).

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Expr, ExprKind, Scope, Stmt, StmtKind, Var, checkpoint};

use super::concurrency::{Concurrency, Role};
use super::numbering::{Node, StmtId};

/// Only what a statement itself does counts, and not its blocks or its callee.
#[derive(Default)]
pub struct Movers {
    not_left: FxHashSet<StmtId>,
    not_right: FxHashSet<StmtId>,
}

/// One read or write of a shared variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SharedAccess {
    context: usize,
    role: Role,
    writes: bool,
    key: Key,
}

/// The first key, if it is a constant.
type Key = Option<i128>;

impl Movers {
    pub fn of(concurrency: &Concurrency) -> Movers {
        let mut all: Vec<(StmtId, &Var, SharedAccess)> = Vec::new();
        for site in &concurrency.sites {
            checkpoint();
            let held = &concurrency.contexts[site.context].held;
            touches(site.stmt, &mut |var, key, writes| {
                let access = SharedAccess { context: site.context, role: site.role, writes, key };
                all.extend((writes || !held.contains(var)).then_some((site.stmt.id, var, access)));
            });
        }
        let mut by_kind: FxHashMap<(&Var, bool), IndexSet<SharedAccess>> = FxHashMap::default();
        for &(_, var, access) in &all {
            checkpoint();
            by_kind.entry((var, access.writes)).or_default().insert(access);
        }

        // Among themselves, acquires and releases can only come in the order that they did.
        let conflicts = |var: &Var, access: SharedAccess| {
            let kinds = [true, false].into_iter().filter(|&writes| writes || access.writes);
            kinds.filter_map(|writes| by_kind.get(&(var, writes))).flatten().any(|other| {
                checkpoint();
                (access.role == Role::Plain || other.role == Role::Plain)
                    && access.key.zip(other.key).is_none_or(|(a, b)| a == b)
                    && concurrency.may_meet(access.context, other.context)
            })
        };
        let (mut movers, mut verdicts) = (Movers::default(), FxHashMap::default());
        for &(stmt, var, access) in &all {
            checkpoint();
            let conflicts =
                *verdicts.entry((var, access)).or_insert_with(|| conflicts(var, access));
            if conflicts || access.role == Role::Acquires {
                movers.not_left.insert(stmt);
            }
            if conflicts || access.role == Role::Releases {
                movers.not_right.insert(stmt);
            }
        }
        movers
    }

    /// Whether it could as well run before the steps of other tasks that precede it.
    pub fn moves_left(&self, stmt: &Node) -> bool {
        !self.not_left.contains(&stmt.id)
    }

    /// Whether it could as well run after those that follow it, or not at all if its task never goes on.
    pub fn moves_right(&self, stmt: &Node) -> bool {
        !self.not_right.contains(&stmt.id) && stmt.posted().is_none()
    }
}

/// Calls `f` with each shared variable that the statement itself touches, the constant first key, and whether it
/// writes.
fn touches<'a>(stmt: &'a Stmt, f: &mut impl FnMut(&'a Var, Key, bool)) {
    fn reads<'a>(expr: &'a Expr, key: Key, f: &mut impl FnMut(&'a Var, Key, bool)) {
        match expr.kind() {
            ExprKind::Var(var) if var.scope() == Scope::Global => f(var, key, false),
            ExprKind::Select(map, key) => {
                reads(map, key.as_const(), f);
                reads(key, None, f);
            }
            _ => expr.operands().for_each(|operand| reads(operand, None, f)),
        }
    }
    stmt.exprs().for_each(|expr| reads(expr, None, f));
    let key = match &stmt.kind {
        StmtKind::Assign(place, _) => place.keys.first().and_then(Expr::as_const),
        _ => None,
    };
    let shared = stmt.written().iter().filter(|var| var.scope() == Scope::Global);
    shared.for_each(|var| f(var, key, true));
}
