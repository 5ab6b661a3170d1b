//! Records each value that the source leaves open, so that a replay can choose the same.

use seqc_ir::{Builder, Expr, Program, Site, StmtKind};

use crate::Legend;

/// Emits records, and remembers what their tags mean.
pub struct Recorder {
    legend: Legend,
    has_arbitrary_maps: bool,
}

pub fn record_choices(program: &mut Program) -> Recorder {
    let has_arbitrary_maps =
        program.any(|stmt| matches!(&stmt.kind, StmtKind::Havoc(var, _) if !var.ty().is_scalar()));
    let mut recorder = Recorder { legend: Legend::default(), has_arbitrary_maps };
    program.rewrite(|b, stmt| match (&stmt.kind, stmt.span) {
        (StmtKind::Havoc(var, _), Some(span)) if var.ty().is_scalar() => {
            let chosen = var.get();
            b.keep(stmt);
            b.record(recorder.legend.tag(Site::havoc(span)), chosen);
        }
        // A wait reads after its switch point, which is not a statement yet.
        _ if stmt.is_wait() || !has_arbitrary_maps => b.keep(stmt),
        _ => b.keep_after(stmt, |b, stmt| recorder.record_reads(b, stmt.exprs())),
    });
    recorder
}

impl Recorder {
    /// Records the cells that the statement at the builder's span reads in `exprs`.
    pub fn record_reads<'a>(&mut self, b: &mut Builder, exprs: impl IntoIterator<Item = &'a Expr>) {
        let Some(span) = b.span.filter(|_| self.has_arbitrary_maps) else { return };
        for read in exprs.into_iter().flat_map(Expr::cell_reads) {
            b.record(self.legend.tag(Site::reads(span)), read);
        }
    }

    pub fn finish(self) -> Legend {
        self.legend
    }
}
