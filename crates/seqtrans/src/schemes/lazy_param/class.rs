//! The programs that the scheme takes: those whose task order is `main`, and then its children.

use seqc_ir::{CallGraph, Diagnostic, Edges, Proc, Program};

/// Refuses a program in which a task other than `main` can post.
pub fn admit(program: &Program) -> Result<(), Diagnostic> {
    let calls = CallGraph::new(program, Edges::Calls);
    for child in program.posted() {
        let runs = calls.reachable([child]);
        let procs = program.proc_ids().filter(|id| runs[id.0]).map(|id| &program[id]);
        if let Some(post) = procs.flat_map(Proc::stmts).find(|stmt| stmt.posted().is_some()) {
            let remark = format!("a task that runs `{}` can get here", program[child].name);
            return Err(Diagnostic::error("under `lazy-param`, only `main` may start tasks")
                .label(post.span, remark)
                .help("use `--scheme lazy` or `--scheme eager`, which cover the same rounds"));
        }
    }
    Ok(())
}
