//! Turns a data race into a failed assertion, at no cost in rounds or delays.
//!
//! The program guesses one location to watch. A task that comes to a plain access of it may declare itself
//! there, and then never runs again. It is a race when another task makes a conflicting access after that.

use std::collections::BTreeMap;
use std::mem;

use indexmap::IndexMap;
use seqc_ir::{
    Access, BinOp, Block, Builder, Claim, Expr, ExprKind, Program, Stmt, StmtKind, Type, Var,
};

use super::Staying;

/// The access that a statement of a lowered program marks, and whether it is atomic there.
pub fn marked_access(stmt: &Stmt) -> Option<(&Access, bool)> {
    match &stmt.kind {
        StmtKind::Access(access) => Some((access, access.atomic)),
        StmtKind::Atomic(marker) => Some((marked_access(marker.first()?)?.0, true)),
        _ => None,
    }
}

/// Replaces the marks that `lower_waits` has left: an `Access`, or an `Atomic` with at most that in it.
pub fn lower_races(program: &mut Program, staying: Staying) {
    if !program.any(|stmt| matches!(stmt.kind, StmtKind::Access(_) | StmtKind::Atomic(_))) {
        return;
    }
    let watch = Watch::install(program);
    for proc in &mut program.procs {
        proc.rebuild(|b, body| lower_block(b, body, watch.as_ref(), staying));
    }
}

fn lower_block(b: &mut Builder, block: Block, watch: Option<&Watch>, staying: Staying) {
    for mut stmt in block {
        b.span = stmt.span;
        let watched = marked_access(&stmt)
            .and_then(|(access, _)| Some((watch?, access, watch?.covers(access)?)));
        match (&stmt.kind, &watched) {
            (StmtKind::Access(_), Some((watch, access, covers))) if !access.atomic => {
                watch.on_arrival(b, access, covers, staying)
            }
            (StmtKind::Access(_), _) => b.switch_point(),
            (StmtKind::Atomic(_), _) => {}
            _ => {
                for nested in stmt.blocks_mut() {
                    *nested = b.block(|b| lower_block(b, mem::take(nested), watch, staying));
                }
                b.keep(stmt);
                continue;
            }
        }
        watched.into_iter().for_each(|(watch, access, covers)| watch.on_access(b, access, &covers));
    }
}

struct Watch {
    /// The objects that can race, each with its value of `object`.
    numbers: BTreeMap<u32, u32>,
    object: Var,
    /// The watched key for each position and type. All objects share them.
    keys: IndexMap<(usize, Type), Var>,
    read_pending: Var,
    write_pending: Var,
}

/// How a program uses one object.
#[derive(Default)]
struct Usage<'a> {
    is_written: bool,
    has_plain_access: bool,
    longest_keys: &'a [Expr],
}

fn note_usage<'a>(block: &'a [Stmt], in_atomic: bool, usage: &mut BTreeMap<u32, Usage<'a>>) {
    for stmt in block {
        if let StmtKind::Access(access) = &stmt.kind {
            let object = usage.entry(access.object).or_default();
            object.is_written |= access.writes;
            object.has_plain_access |= !(in_atomic || access.atomic);
            if access.keys.len() > object.longest_keys.len() {
                object.longest_keys = &access.keys;
            }
        }
        let in_atomic = in_atomic || matches!(stmt.kind, StmtKind::Atomic(_));
        stmt.blocks().for_each(|nested| note_usage(nested, in_atomic, usage));
    }
}

impl Watch {
    /// `None` if nothing can race.
    fn install(program: &mut Program) -> Option<Watch> {
        let mut usage = BTreeMap::new();
        program.procs.iter().for_each(|proc| note_usage(&proc.body, false, &mut usage));
        usage.retain(|_, object| object.is_written && object.has_plain_access);
        if usage.is_empty() {
            return None;
        }
        let numbers: BTreeMap<u32, u32> = usage.keys().copied().zip(0..).collect();
        let types = |object: &Usage| {
            object.longest_keys.iter().map(|key| key.ty().clone()).enumerate().collect::<Vec<_>>()
        };
        let mut keys = IndexMap::new();
        for slot in usage.values().flat_map(types).collect::<Vec<_>>() {
            keys.entry(slot)
                .or_insert_with_key(|(_, ty)| program.add_global("watched_key", ty.clone()));
        }
        let watch = Watch {
            object: program.add_global("watched", Type::Index(numbers.len() as u32)),
            read_pending: program.add_global("read_pending", Type::Bool),
            write_pending: program.add_global("write_pending", Type::Bool),
            numbers,
            keys,
        };
        // Unrolling has made the set-up a part of the first task.
        let start = program.setup.unwrap_or(program.main);
        program[start].rebuild(|b, body| {
            b.havoc(&watch.object);
            watch.keys.values().for_each(|key| b.havoc(key));
            b.clear(&watch.read_pending);
            b.clear(&watch.write_pending);
            b.keep_all(body);
        });
        Some(watch)
    }

    /// The switch point of a plain access.
    fn on_arrival(&self, b: &mut Builder, access: &Access, covers: &Expr, staying: Staying) {
        let stays = b.choose("stays", Type::Bool);
        b.assign(&stays, stays.get().and(covers));
        let pending = if access.writes { &self.write_pending } else { &self.read_pending };
        staying.switch_point(b, &stays, |b| b.assign(pending, true));
    }

    /// Comes after the switch point.
    fn on_access(&self, b: &mut Builder, access: &Access, covers: &Expr) {
        let mut conflicts = self.write_pending.get();
        if access.writes {
            conflicts = conflicts.or(&self.read_pending);
        }
        b.assert(!covers.and(conflicts).and(&access.happens), Claim::NoRace);
    }

    /// Whether the access covers the watched location, or `None` if its object cannot race.
    fn covers(&self, access: &Access) -> Option<Expr> {
        let number = Expr::constant(*self.numbers.get(&access.object)?, self.object.ty());
        let keys = access.keys.iter().enumerate().map(|(position, key)| {
            let extent = if position + 1 == access.keys.len() { access.extent } else { 1 };
            is_among(&self.keys[&(position, key.ty().clone())].get(), key, extent)
        });
        Some(keys.fold(self.object.get().equals(number), |all, key| all.and(key)))
    }
}

/// Whether `value` is one of the `count` consecutive values from `first`.
fn is_among(value: &Expr, first: &Expr, count: u32) -> Expr {
    if count == 1 {
        return value.equals(first);
    }
    let mut distance = value.binary(BinOp::Sub, first);
    if let Type::Bits { width, signed: true } = *value.ty() {
        distance = Expr::new(ExprKind::Cast(distance), Type::Bits { width, signed: false });
    }
    let largest = distance.ty().range().map_or(i128::MAX, |range| *range.end());
    let farthest = Expr::constant(largest.min(i128::from(count) - 1), distance.ty());
    first.at_most(value).and(distance.at_most(farthest))
}
