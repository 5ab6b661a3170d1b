//! Completes the procedures, once all of them are known.

mod sections;
mod unwinding;

use std::mem;

use rustc_hash::FxHashSet;
use seqc_frontend::{prepend_live_havocs, structure_jumps};
use seqc_ir::{Block, Diagnostic, Label, Proc, ProcId, Stmt, StmtKind, Var, walk, walk_mut};

pub use sections::Sections;
pub use unwinding::Unwinding;

/// A procedure whose jumps may go anywhere.
pub struct Draft {
    pub proc: Proc,
    /// Runs before the body.
    pub prologue: Block,
    /// Runs after the body, however that ends.
    pub epilogue: Block,
    /// For each local that may be read before it is assigned, the statement that gives it a first value.
    pub first_values: Block,
    /// What it calls. `None` is a call through a pointer.
    pub callees: Vec<Option<ProcId>>,
    /// Whether its own statements may end the thread.
    pub exits_thread: bool,
    /// Whether a thread starts in it.
    pub starts_thread: bool,
}

impl Draft {
    pub fn complete(self) -> Result<Proc, Diagnostic> {
        let Draft { mut proc, prologue, epilogue, first_values, .. } = self;
        let mut body = mem::take(&mut proc.body);
        body.pop_if(|last| matches!(last.kind, StmtKind::Return));
        if let Some(first) = epilogue.first() {
            let end = Label::new("end");
            walk_mut(&mut body, &mut |stmt| {
                if matches!(stmt.kind, StmtKind::Return) {
                    stmt.kind = StmtKind::Goto(end.clone());
                }
            });
            body.push(Stmt { kind: StmtKind::Label(end), span: first.span });
        }
        proc.body = prologue.into_iter().chain(body).chain(epilogue).collect();
        drop_unread_choices(&mut proc);
        structure_jumps(&mut proc)?;
        prepend_live_havocs(&mut proc, first_values);
        Ok(proc)
    }
}

/// Most calls ignore what the library returns, and each choice would be one more for a search to try.
fn drop_unread_choices(proc: &mut Proc) {
    let mut read: FxHashSet<Var> = proc.results.iter().cloned().collect();
    walk(&proc.body, &mut |stmt| {
        stmt.exprs().for_each(|expr| expr.visit_vars(&mut |var| _ = read.insert(var.clone())));
    });
    proc.rewrite(|b, stmt| {
        if !matches!(&stmt.kind, StmtKind::Havoc(var, _) if !read.contains(var)) {
            b.keep(stmt);
        }
    });
}
