//! Finds the tables that have to be compared at a spare index.
//!
//! CBMC compares unbounded arrays only at the indexes that the program uses, so it takes `fill(0)` and
//! `fill(1)` to be equal once every used key is overwritten. A spare index, which no key leads to, stands
//! for all the unused keys. It is needless, and a 64-bit key has no room for it, where all fills agree.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Expr, ExprKind, Program, Type};

/// The map types that a program compares, and fills with values that may differ.
#[derive(Debug)]
pub struct MixedFills(FxHashSet<Type>);

impl MixedFills {
    pub fn find(program: &Program) -> MixedFills {
        let mut compared = FxHashSet::default();
        // `None` once the fills of a type are not all one constant.
        let mut fills: FxHashMap<&Type, Option<i128>> = FxHashMap::default();
        let mut note = |expr| match Expr::kind(expr) {
            ExprKind::Fill(value) if value.ty().is_scalar() => {
                let only = fills.entry(expr.ty()).or_insert(value.as_const());
                *only = only.filter(|&only| Some(only) == value.as_const());
            }
            ExprKind::Binary(_, map, _) if !map.ty().is_scalar() => {
                compared.insert(innermost(map.ty()).clone());
            }
            _ => {}
        };
        program.walk(&mut |stmt| stmt.exprs().for_each(|expr| expr.visit(&mut note)));
        compared.retain(|ty| fills.get(ty) == Some(&None));
        MixedFills(compared)
    }

    pub fn need_spare_index(&self, table: &Type) -> bool {
        self.0.contains(innermost(table))
    }
}

/// The map from the last key to the cells, which a map has in common with its rows.
fn innermost(map: &Type) -> &Type {
    map.as_map().filter(|(_, row)| !row.is_scalar()).map_or(map, |(_, row)| innermost(row))
}
