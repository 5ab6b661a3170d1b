//! Maps that are C values: a struct around an array. No helper has a loop, which would need unwinding.

use pretty::{Arena, DocAllocator};
use seqc_ir::Type;

use super::{Prelude, spell};
use crate::layout::first_keys;
use crate::print::code::{INDENT, WIDTH};

impl Prelude<'_> {
    pub(super) fn array_type(&mut self, ty: &Type) -> String {
        self.define(format!("map_{}", spell(ty)), |prelude, name| {
            let (row, length) = (prelude.c_type(row(ty)), positions(ty).len());
            format!("typedef struct {{ {row} at[{length}]; }} {name};")
        })
    }

    pub(super) fn arbitrary_array(&mut self, ty: &Type) -> String {
        self.define(format!("any_{}", spell(ty)), |prelude, name| {
            let (map, any) = (prelude.c_type(ty), prelude.arbitrary(row(ty)));
            let rows = positions(ty).map(|_| any.clone());
            let rows = flow(&format!("{map} m = {{{{"), rows, ",", "}};");
            let restrict = |at| prelude.restriction(row(ty), &format!("m.at[{at}]"), None);
            let assume =
                |_| flow("__CPROVER_assume(", positions(ty).filter_map(restrict), " &&", ");");
            let assume = restrict(0).map(assume).unwrap_or_default();
            format!("static {map} {name}(void) {{{rows}{assume}\n  return m;\n}}")
        })
    }

    pub fn fill(&mut self, ty: &Type) -> String {
        self.define(format!("fill_{}", spell(ty)), |prelude, name| {
            let (map, row) = (prelude.c_type(ty), prelude.c_type(row(ty)));
            let rows = positions(ty).map(|_| "v".to_owned());
            let body = flow(&format!("return ({map}){{{{"), rows, ",", "}};");
            format!("static {map} {name}({row} v) {{{body}\n}}")
        })
    }

    pub fn store(&mut self, ty: &Type) -> String {
        self.define(format!("store_{}", spell(ty)), |prelude, name| {
            let (map, row) = (prelude.c_type(ty), prelude.c_type(row(ty)));
            format!("static {map} {name}({map} m, unsigned char k, {row} v) {{\n  m.at[k] = v;\n  return m;\n}}")
        })
    }

    pub fn equal_arrays(&mut self, ty: &Type) -> String {
        self.define(format!("equal_{}", spell(ty)), |prelude, name| {
            let map = prelude.c_type(ty);
            let body = if row(ty).is_scalar() {
                let cells = positions(ty).map(|at| format!("a.at[{at}] == b.at[{at}]"));
                flow("return ", cells, " &&", ";")
            } else {
                // After `&&`, each call would be a branch to CBMC.
                let equal = prelude.equal_arrays(row(ty));
                let rows = positions(ty).map(|at| format!("{equal}(a.at[{at}], b.at[{at}])"));
                flow("return ", rows, " &", ";")
            };
            format!("static _Bool {name}({map} a, {map} b) {{{body}\n}}")
        })
    }
}

fn row(array: &Type) -> &Type {
    array.as_map().expect("an array is a map").1
}

fn positions(array: &Type) -> std::ops::Range<usize> {
    0..first_keys(array).count()
}

/// A statement on a new line of a helper's body, whose `items` fill as many lines as they need.
fn flow(start: &str, items: impl Iterator<Item = String>, separator: &str, end: &str) -> String {
    let arena = Arena::<()>::new();
    let items = arena.intersperse(items, arena.text(separator) + arena.softline());
    let statement = arena.hardline() + start + items.nest(2 * INDENT) + end;
    statement.nest(INDENT).pretty(WIDTH).to_string()
}
