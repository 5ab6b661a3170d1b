//! Lowers the maps that are not C values.
//!
//! An expression is *settled* when all that is left of it is to read memory: it is an atom, a place whose
//! keys are atoms, or a fill of something settled. It can then be taken apart row by row.

use seqc_ir::{Builder, Expr, ExprKind, Place, Type, Var};

use super::Lowering;
use crate::layout::{Layout, first_keys, is_split, is_table, is_value, key_types, value_count};

/// No run of CBMC writes to this many keys, so in such a map some key always keeps its first value.
const INEXHAUSTIBLE_KEYS: u128 = 1 << 30;

/// Alternatives with their conditions, of which exactly one holds.
type Cases<T> = Vec<(Expr, T)>;

impl Lowering<'_> {
    /// Evaluates the keys and values in `expr`, and gives it settled.
    pub(super) fn settle(&mut self, b: &mut Builder, expr: &Expr) -> Expr {
        match expr.kind() {
            ExprKind::Fill(_) => expr.map_operands(|value| self.settle(b, value)),
            _ if is_value(expr.ty()) => self.atom(b, expr),
            ExprKind::Select(..) => self.settle_part(b, expr),
            ExprKind::Store(..) => {
                let updated = b.local("updated", expr.ty().clone());
                self.update(b, &Place::from(&updated), None, expr);
                updated.get()
            }
            _ => expr.clone(),
        }
    }

    /// Like [`Lowering::settle`], but leaves a part of a large map in place, even if it is a C value.
    pub(super) fn settle_part(&mut self, b: &mut Builder, expr: &Expr) -> Expr {
        match expr.kind() {
            ExprKind::Select(map, key) if is_part_of_large_map(expr) => {
                row(&self.settle_part(b, map), &self.atom(b, key))
            }
            _ => self.settle(b, expr),
        }
    }

    /// Makes `target`, which `new` does not read, hold `new`. Knowing that it holds `old` turns
    /// `m[i := m[i][j := v]]` into a write to one cell, where a table could not copy the row.
    fn update(&mut self, b: &mut Builder, target: &Place, old: Option<&Expr>, new: &Expr) {
        if old == Some(new) {
            return;
        }
        if let ExprKind::Store(map, key, value) = new.kind() {
            self.update(b, target, old, map);
            let inner = target.clone().at(self.atom(b, key));
            self.update(b, &inner, Some(&map.at(key)), value);
        } else {
            let value = self.settle(b, new);
            self.copy(b, target, &value);
        }
    }

    /// Assigns a settled `source` to a place whose keys are atoms.
    pub(super) fn copy(&mut self, b: &mut Builder, target: &Place, source: &Expr) {
        let targets = self.locate(target);
        branch(b, &targets, &mut |b, target| match Layout::of(source.ty()) {
            Layout::Value { .. } if !is_table_row(target) => {
                let value = self.read(b, source);
                b.assign(target.clone(), value);
            }
            Layout::Table if is_table_row(target) => self.refuse_row(b, target.var.ty()),
            Layout::Table if is_uniform(source) => b.assign(target.clone(), source),
            Layout::Table => {
                let tables = self.tables(b, source);
                branch(b, &tables, &mut |b, table| b.assign(target.clone(), table));
            }
            _ => self.copy_rows(b, target, source),
        });
    }

    fn copy_rows(&mut self, b: &mut Builder, target: &Place, source: &Expr) {
        for key in first_keys(source.ty()) {
            self.copy(b, &target.clone().at(&key), &row(source, &key));
        }
    }

    /// The lowered form of a settled expression whose type is a C value.
    pub(super) fn read(&mut self, b: &mut Builder, source: &Expr) -> Expr {
        let Some(place) = source.as_place() else {
            return source.map_operands(|filling| self.read(b, filling));
        };
        let places = self.locate(&place);
        let is_in_table = is_table_row(&places[0].1);
        if source.ty().is_scalar() || places.len() == 1 && !is_in_table {
            return choose(&places, Place::get);
        }
        let copy = b.local("row", source.ty().clone());
        if is_in_table {
            self.copy_rows(b, &Place::from(&copy), source);
        } else {
            branch(b, &places, &mut |b, place| b.assign(&copy, place.get()));
        }
        copy.get()
    }

    /// The lowered comparison of two settled maps.
    pub(super) fn equal(&mut self, b: &mut Builder, left: &Expr, right: &Expr) -> Expr {
        let ty = left.ty();
        match Layout::of(ty) {
            Layout::Value { .. } => self.read(b, left).equals(self.read(b, right)),
            Layout::Split { .. } => first_keys(ty).fold(true.into(), |all: Expr, key| {
                all.and(self.equal(b, &row(left, &key), &row(right, &key)))
            }),
            Layout::Table => {
                if self.fills.need_spare_index(ty) && can_exhaust_keys(ty) {
                    let why = "that were filled with different values";
                    self.refuse(b, format!("CBMC cannot compare maps of type `{ty}` {why}"));
                }
                let (left, right) = (self.tables(b, left), self.tables(b, right));
                choose(&left, |left| choose(&right, |right| left.get().equals(right)))
            }
        }
    }

    /// The table variables that a settled `source` may be.
    fn tables(&mut self, b: &mut Builder, source: &Expr) -> Cases<Var> {
        match source.as_place().map(|place| self.locate(&place)) {
            Some(places) if places[0].1.keys.is_empty() => {
                return places.into_iter().map(|(cond, place)| (cond, place.var)).collect();
            }
            Some(places) => self.refuse_row(b, places[0].1.var.ty()),
            None if is_uniform(source) => {}
            None => self.refuse_row(b, source.ty()),
        }
        vec![(true.into(), b.save("filled", source))]
    }

    fn refuse_row(&mut self, b: &Builder, table: &Type) {
        self.refuse(b, format!("CBMC cannot copy or compare a whole row of a `{table}` map"));
    }

    /// Where `place` may be, once each split variable on the way is replaced by one of its rows.
    fn locate(&mut self, place: &Place) -> Cases<Place> {
        let Some((key, rest)) = place.keys.split_first().filter(|_| is_split(place.var.ty()))
        else {
            return vec![(true.into(), place.clone())];
        };
        let mut cases = Vec::new();
        for (value, var) in first_keys(place.var.ty()).zip(self.rows(&place.var).to_vec()) {
            let chosen = match key.as_const() {
                Some(_) if *key != value => continue,
                Some(_) => true.into(),
                None => key.equals(value),
            };
            let within = self.locate(&Place { var, keys: rest.to_vec() });
            cases.extend(within.into_iter().map(|(cond, place)| (chosen.and(cond), place)));
        }
        cases
    }

    pub(super) fn rows(&mut self, split: &Var) -> &[Var] {
        let declare = |(position, key): (usize, Expr)| {
            let (name, ty) = (format!("{}_{position}", split.name()), split.at(key).ty());
            Var::new(name, ty, split.scope(), split.origin())
        };
        let declare_all = || first_keys(split.ty()).enumerate().map(declare).collect();
        self.rows.entry(split.clone()).or_insert_with(declare_all)
    }
}

/// `map[key]`, which is settled if `map` is settled and `key` is an atom.
fn row(map: &Expr, key: &Expr) -> Expr {
    if let ExprKind::Fill(value) = map.kind() { value.clone() } else { map.at(key) }
}

/// Whether `expr` is a row or cell, at any depth, of a map that is not a C value.
pub(super) fn is_part_of_large_map(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Select(map, _) if !is_value(map.ty()) || is_part_of_large_map(map))
}

/// Whether `place` is a part of a table that is more than one cell.
fn is_table_row(place: &Place) -> bool {
    is_table(place.var.ty()) && !place.keys.is_empty() && !place.ty().is_scalar()
}

/// Whether `expr` spells one scalar for all its cells.
fn is_uniform(expr: &Expr) -> bool {
    expr.ty().is_scalar() || matches!(expr.kind(), ExprKind::Fill(value) if is_uniform(value))
}

fn can_exhaust_keys(map: &Type) -> bool {
    let keys = key_types(map).try_fold(1, |keys: u128, key| keys.checked_mul(value_count(key)?));
    keys.is_some_and(|keys| keys < INEXHAUSTIBLE_KEYS)
}

fn branch<T>(b: &mut Builder, cases: &[(Expr, T)], build: &mut dyn FnMut(&mut Builder, &T)) {
    match cases {
        [] => {}
        [(_, only)] => build(b, only),
        [(cond, first), rest @ ..] => {
            let then = b.block(|b| build(b, first));
            b.branch(cond, |b| b.keep_all(then), |b| branch(b, rest, build));
        }
    }
}

fn choose<T>(cases: &[(Expr, T)], value: impl Fn(&T) -> Expr) -> Expr {
    let ((_, last), others) = cases.split_last().expect("a key has at least one value");
    others.iter().rfold(value(last), |otherwise, (cond, case)| cond.ite(value(case), otherwise))
}
