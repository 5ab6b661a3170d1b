//! Discards the accesses that cannot be part of a race.
//!
//! Those to different objects never race, and the front end's points-to analysis has made the objects. Of the
//! rest, a pair is ruled out by its constant keys, or if no two tasks can be at both.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Access, Expr, Program, Stmt, StmtKind};

use crate::analysis::concurrency::Concurrency;
use crate::analysis::flow::StmtId;
use crate::analysis::lineage::Lineage;
use crate::analysis::range::Range;
use crate::lower::race::marked_access;

/// All that matters about an access to one object.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Kind {
    context: usize,
    writes: bool,
    atomic: bool,
    /// The values that each key covers.
    keys: Vec<Range>,
}

pub fn discard_harmless(program: &mut Program, lineage: Option<&Lineage>, with_signals: bool) {
    let concurrency = Concurrency::of(program, lineage, with_signals);
    let mut all: Vec<(StmtId, u32, Kind)> = Vec::new();
    let mut kinds: FxHashMap<u32, IndexSet<Kind>> = FxHashMap::default();
    for site in &concurrency.sites {
        let Some((access, atomic)) = marked_access(site.stmt) else { continue };
        let kind =
            Kind { context: site.context, writes: access.writes, atomic, keys: covered(access) };
        kinds.entry(access.object).or_default().insert(kind.clone());
        all.push((site.stmt, access.object, kind));
    }

    let may_race = |a: &Kind, b: &Kind| {
        (a.writes || b.writes)
            && !(a.atomic && b.atomic)
            && a.keys.iter().zip(&b.keys).all(|(a, b)| a.meet(*b).is_some())
            && concurrency.may_meet(a.context, b.context)
    };
    let mut verdicts = FxHashMap::default();
    let racy = all.iter().filter(|(_, object, kind)| {
        let decide = || kinds[object].iter().any(|other| may_race(kind, other));
        *verdicts.entry((object, kind)).or_insert_with(decide)
    });
    let racy: FxHashSet<StmtId> = racy.map(|&(stmt, ..)| stmt).collect();
    program.procs.iter_mut().for_each(|proc| keep_only(&mut proc.body, &racy));
}

fn covered(access: &Access) -> Vec<Range> {
    let constant = |key: &Expr| key.as_const().map_or(Range::UNLIMITED, Range::exactly);
    let mut keys: Vec<Range> = access.keys.iter().map(constant).collect();
    if let Some(last) = keys.last_mut() {
        last.high = last.high.saturating_add((access.extent - 1).into());
    }
    keys
}

fn keep_only(block: &mut [Stmt], racy: &FxHashSet<StmtId>) {
    for stmt in block {
        let is_racy = racy.contains(&(stmt as StmtId));
        match &mut stmt.kind {
            StmtKind::Access(_) | StmtKind::Atomic(_) if is_racy => {}
            StmtKind::Access(_) => stmt.kind = StmtKind::Yield,
            StmtKind::Atomic(marker) => marker.clear(),
            _ => stmt.blocks_mut().for_each(|nested| keep_only(nested, racy)),
        }
    }
}
