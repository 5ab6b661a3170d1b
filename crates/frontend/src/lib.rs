//! The source languages of seqc, compiled to concurrent IR.
//!
//! Each language is a module; the modules beside them serve every language. This crate knows no
//! scheme or verifier, and does no I/O.

mod boogie;
mod cp;
mod errors;
mod havocs;
mod jumps;
mod limits;

use seqc_ir::{
    Assumptions, CallGraph, Diagnostic, Edges, Expr, Preemption, Program, Property, Source, Stage,
    Stmt, StmtKind, validate,
};

pub use boogie::compile_boogie;
pub use cp::compile_cp;
pub use errors::closest;
pub use havocs::prepend_live_havocs;
pub use jumps::structure_jumps;
pub use limits::MAX_FILE_BYTES;

/// What a front end makes of its input.
#[derive(Debug)]
pub struct Compiled {
    /// `None` exactly if there is an error.
    pub source: Option<Source>,
    /// In the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiled {
    fn new(program: Option<Program>, preemption: Preemption, errors: errors::Errors) -> Compiled {
        let source = program.map(|program| {
            if cfg!(debug_assertions) {
                validate(&program, Stage::Source).expect("a front end makes a valid program");
            }
            let has_assertions = has_assertions(&program);
            Source { program, preemption, assumptions: Assumptions::default(), has_assertions }
        });
        Compiled { source, diagnostics: errors.into_sorted() }
    }
}

/// These front ends keep dead code, so the program tells what its text has.
fn has_assertions(program: &Program) -> bool {
    let roots = [program.main].into_iter().chain(program.monitor);
    let is_reachable = CallGraph::new(program, Edges::CallsAndPosts).reachable(roots);
    let asserts = |stmt: &Stmt| match stmt.kind {
        StmtKind::Assert(_, claim) => claim.property() == Some(Property::Assert),
        _ => false,
    };
    program.proc_ids().any(|id| is_reachable[id.0] && program[id].any(asserts))
}

/// `map[keys := value]`, where each key is that of one more nested map.
fn store(map: &Expr, keys: &[Expr], value: Expr) -> Expr {
    match keys {
        [] => value,
        [key, rest @ ..] => map.store(key, store(&map.at(key), rest, value)),
    }
}
