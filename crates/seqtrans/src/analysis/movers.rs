//! Which statements commute with the steps of other tasks (Lipton, CACM 1975).

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Expr, StmtKind, Var, checkpoint};

use super::concurrency::{Concurrency, Role, Site};
use super::numbering::{Node, StmtId};
use super::{is_shared, visit_reads};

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
    /// The first key, if it is a constant.
    key: Option<i128>,
}

impl Movers {
    pub fn of(concurrency: &Concurrency) -> Movers {
        let mut all: Vec<(StmtId, &Var, SharedAccess)> = Vec::new();
        let mut by_kind: FxHashMap<(&Var, bool), IndexSet<SharedAccess>> = FxHashMap::default();
        for &Site { stmt, context, role } in &concurrency.sites {
            checkpoint();
            let mut note = |var, key: Option<&Expr>, writes| {
                if is_shared(var) && (writes || !concurrency.contexts[context].held.contains(var)) {
                    let key = key.and_then(Expr::as_const);
                    let access = SharedAccess { context, role, writes, key };
                    all.push((stmt.id, var, access));
                    by_kind.entry((var, writes)).or_default().insert(access);
                }
            };
            visit_reads(stmt, &mut |var, key| note(var, key, false));
            match &stmt.kind {
                StmtKind::Assign(place, _) => note(&place.var, place.keys.first(), true),
                _ => stmt.written().iter().for_each(|var| note(var, None, true)),
            }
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
            let is_stuck = *verdicts.entry((var, access)).or_insert_with(|| conflicts(var, access));
            movers.not_left.extend((is_stuck || access.role == Role::Acquires).then_some(stmt));
            movers.not_right.extend((is_stuck || access.role == Role::Releases).then_some(stmt));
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
