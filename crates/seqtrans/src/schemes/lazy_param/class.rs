//! The programs that the scheme takes: those whose task order is `main`, and then its children.

use seqc_ir::{CallGraph, Diagnostic, Edges, Program, Stmt, StmtKind, Type, walk};

use crate::Census;

/// Refuses a program in which a task other than `main` can post.
pub fn admit(program: &Program) -> Result<(), Diagnostic> {
    let calls = CallGraph::new(program, Edges::Calls);
    for child in program.posted() {
        let runs = calls.reachable([child]);
        let mut posts: Vec<&Stmt> = Vec::new();
        for id in program.proc_ids().filter(|id| runs[id.0]) {
            walk(&program[id].body, &mut |stmt| {
                posts.extend(matches!(stmt.kind, StmtKind::Post { .. }).then_some(stmt));
            });
        }
        if let Some(post) = posts.first() {
            let remark = format!("a task that runs `{}` can get here", program[child].name);
            return Err(Diagnostic::error("under `lazy-param`, only `main` may start tasks")
                .label(post.span, remark)
                .help("use `--scheme lazy` or `--scheme eager`, which cover the same rounds"));
        }
    }
    Ok(())
}

/// How deep the recursion over blocks can go. Only the counters of `main`'s own loops and recursion keep it to that.
pub fn most_children(program: &Program, tasks: &Type) -> u32 {
    let Type::Index(numbers) = *tasks else { unreachable!("tasks are numbered") };
    // Either may be too many: the census counts a trip that is cut, and there may be numbers for strangers.
    Census::of(program).tasks.min(numbers - 1) - 1
}
