//! CBMC's command line.

use itertools::Itertools;
use seqc_ir::{CallGraph, Edges, LoopBound, Program, StmtKind};
use seqc_verifier::FILE;

use crate::names::Names;

/// With more recursive procedures than this, listing them all makes the command unwieldy.
const MAX_LISTED_PROCS: usize = 200;

/// How to run CBMC on what [`emit`](crate::emit) prints for `program`.
pub fn command(program: &Program) -> Vec<String> {
    // `--slice-formula` must stay out: it drops what only records depend on, and their values are then wrong.
    let fixed = [
        "cbmc",
        FILE,
        // The file cannot overflow or index out of bounds, and proving that again takes time.
        "--no-standard-checks",
        // The program keeps to its bounds by itself, so these could only hold.
        "--no-unwinding-assertions",
        // One solver call for all assertions, and a trace, which holds the records.
        "--stop-on-fail",
    ];
    fixed.into_iter().map(str::to_owned).chain(unwinding(program)).collect()
}

/// Flags that let every loop and recursion run as far as the program allows.
fn unwinding(program: &Program) -> Vec<String> {
    let calls = CallGraph::new(program, Edges::Calls);
    let reachable = calls.reachable([program.main]);
    let procs = || program.proc_ids().filter(|id| reachable[id.0]);

    // CBMC counts arrivals at a loop's head: one more than the runs of its body.
    let arrivals = procs().flat_map(|id| program[id].stmts()).filter_map(|stmt| match &stmt.kind {
        StmtKind::Loop(it) if let LoopBound::Proven(runs) = it.bound => Some(u64::from(runs) + 1),
        _ => None,
    });

    // A limit of n lets a procedure be active n + 1 times. The last is where the program cuts itself.
    let recursive: Vec<_> = procs().filter(|&id| calls.is_recursive(id)).collect();
    let for_calls = program.max_active.filter(|_| !recursive.is_empty()).map(u64::from);

    let Some(limit) = arrivals.max().max(for_calls) else { return Vec::new() };
    let mut flags = vec!["--unwind".to_owned(), limit.max(1).to_string()];
    // Where CBMC cannot evaluate the program's own depth counter, it would recurse as deep as the
    // longest loop, at exponential cost.
    if let Some(depth) = for_calls.filter(|&depth| depth < limit)
        && recursive.len() <= MAX_LISTED_PROCS
    {
        let names = Names::new(program);
        let limits = recursive.iter().map(|&id| format!("{}:{depth}", names.proc(id))).join(",");
        flags.extend(["--unwindset".to_owned(), limits]);
    }
    flags
}
