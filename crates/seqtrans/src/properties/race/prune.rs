//! Discards the accesses that cannot be part of a race.
//!
//! Those to different objects never race, and the front end's points-to analysis has made the objects. Of the
//! rest, a pair is ruled out by its constant keys, or if no two tasks can be at both.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Access, Expr, Program, StmtKind, checkpoint};

use crate::Settings;
use crate::analysis::concurrency::Concurrency;
use crate::analysis::marked_access;
use crate::analysis::numbering::{StmtId, edit_by_id, number_bodies};
use crate::analysis::range::Range;

/// All that matters about an access to one object.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Kind {
    context: usize,
    writes: bool,
    atomic: bool,
    /// The values that each key covers.
    keys: Vec<Range>,
}

pub fn discard_harmless(program: &mut Program, settings: Settings) {
    let bodies = number_bodies(program);
    let concurrency = Concurrency::of(program, &bodies, settings);
    let mut all: Vec<(StmtId, u32, Kind)> = Vec::new();
    let mut kinds: FxHashMap<u32, IndexSet<Kind>> = FxHashMap::default();
    for site in &concurrency.sites {
        checkpoint();
        let Some((access, atomic)) = marked_access(site.stmt) else { continue };
        let kind =
            Kind { context: site.context, writes: access.writes, atomic, keys: covered(access) };
        kinds.entry(access.object).or_default().insert(kind.clone());
        all.push((site.stmt.id, access.object, kind));
    }

    let may_race = |a: &Kind, b: &Kind| {
        checkpoint();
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
    edit_by_id(program, |id, stmt| match &mut stmt.kind {
        _ if racy.contains(&id) => {}
        StmtKind::Access(_) => stmt.kind = StmtKind::Yield,
        StmtKind::Atomic(mark) => mark.clear(),
        _ => {}
    });
}

fn covered(access: &Access) -> Vec<Range> {
    let constant = |key: &Expr| key.as_const().map_or(Range::UNLIMITED, Range::exactly);
    let mut keys: Vec<Range> = access.keys.iter().map(constant).collect();
    if let Some(last) = keys.last_mut() {
        last.high = last.high.saturating_add(access.extent.as_const().unwrap_or(i128::MAX) - 1);
    }
    keys
}
