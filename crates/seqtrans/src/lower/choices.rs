//! Records each value that the source leaves open, so that a replay can choose the same.

use seqc_ir::{Builder, CellRead, OpenMaps, Program, Site, Stmt, StmtKind};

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
        _ => b.keep_after(stmt, |b, stmt| recorder.record_reads(b, recorder.reads(stmt))),
    });
    recorder
}

impl Recorder {
    pub fn reads(&self, stmt: &Stmt) -> Vec<CellRead> {
        self.open_maps.reads(stmt)
    }

    /// Records the reads of the statement at the builder's span.
    pub fn record_reads(&mut self, b: &mut Builder, reads: Vec<CellRead>) {
        let Some(span) = b.span else { return };
        for CellRead { happens, cell } in reads {
            b.when(happens, |b| b.record(self.legend.tag(Site::reads(span)), cell));
        }
    }
}
