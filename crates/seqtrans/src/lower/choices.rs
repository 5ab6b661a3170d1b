//! Records each value that the source leaves open, so that a replay can choose the same.

use seqc_ir::{Builder, CellRead, Expr, OpenMaps, Program, Site, Stmt, StmtKind};

use crate::Legend;

/// Emits records, and remembers what their tags mean.
pub struct Recorder {
    pub legend: Legend,
    open_maps: OpenMaps,
}

pub fn record_choices(program: &mut Program) -> Recorder {
    let mut recorder = Recorder { legend: Legend::default(), open_maps: OpenMaps::of(program) };
    program.rewrite(|b, stmt| match (&stmt.kind, stmt.span) {
        (StmtKind::Havoc(var, _), Some(span)) if var.ty().is_scalar() => {
            let chosen = var.get();
            b.keep(stmt);
            b.record(recorder.legend.tag(Site::havoc(span)), chosen);
        }
        // A wait reads after its switch point, which is not a statement yet.
        _ if stmt.is_wait() => b.keep(stmt),
        _ => b.keep_after(stmt, |b, stmt| recorder.record_reads(b, stmt, Expr::clone)),
    });
    recorder
}

impl Recorder {
    /// Records the reads of `stmt`, which is at the builder's span, in the state that gives `value`.
    pub fn record_reads(&mut self, b: &mut Builder, stmt: &Stmt, value: impl Fn(&Expr) -> Expr) {
        let Some(span) = b.span else { return };
        for CellRead { happens, cell } in self.open_maps.reads(stmt) {
            b.when(value(&happens), |b| b.record(self.legend.tag(Site::reads(span)), value(&cell)));
        }
    }
}
