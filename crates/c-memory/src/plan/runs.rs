//! How often each procedure may run, and in which tasks.

use seqc_ir::{ProcId, Program, Stmt, StmtKind, checkpoint};

/// Counts stop here: it stands for twice or more.
pub const MANY: u8 = 2;

/// The tasks that do something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tasks {
    #[default]
    None,
    /// The only one that starts in this procedure.
    One(ProcId),
    Several,
}

impl Tasks {
    pub fn add(&mut self, other: Tasks) {
        *self = match (*self, other) {
            (Tasks::None, tasks) | (tasks, Tasks::None) => tasks,
            (a, b) if a == b => a,
            _ => Tasks::Several,
        };
    }
}

/// Of one procedure. The set-up and the monitor run in no task.
#[derive(Clone, Copy, Debug, Default)]
pub struct Multiplicity {
    pub in_all: u8,
    pub in_one_task: u8,
    pub tasks: Tasks,
}

struct Edge {
    callee: ProcId,
    times: u8,
    is_post: bool,
}

pub fn multiplicities(program: &Program) -> Vec<Multiplicity> {
    let edges: Vec<Vec<Edge>> = program.procs.iter().map(|proc| edges(&proc.body)).collect();
    let in_all = spread(&edges, program.main, true);
    let mut started = vec![0u8; edges.len()];
    started[program.main.0] = 1;
    for (own, runs) in edges.iter().zip(&in_all) {
        for post in own.iter().filter(|edge| edge.is_post) {
            started[post.callee.0] = started[post.callee.0].saturating_add(post.times * runs);
        }
    }

    let mut all: Vec<Multiplicity> =
        in_all.iter().map(|&in_all| Multiplicity { in_all, ..Multiplicity::default() }).collect();
    for root in program.proc_ids().filter(|root| started[root.0] > 0) {
        let tasks = if started[root.0] == 1 { Tasks::One(root) } else { Tasks::Several };
        for (runs, times) in all.iter_mut().zip(spread(&edges, root, false)) {
            runs.in_one_task = runs.in_one_task.max(times);
            runs.tasks.add(if times > 0 { tasks } else { Tasks::None });
        }
    }
    all
}

/// Calls `f` on every statement, with how often it may run when the block runs `times` times.
pub fn walk_counting<'a>(block: &'a [Stmt], times: u8, f: &mut impl FnMut(&'a Stmt, u8)) {
    let jumps = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Goto(_) | StmtKind::Return);
    for stmt in block {
        checkpoint();
        f(stmt, times);
        let repeats =
            matches!(&stmt.kind, StmtKind::Loop(repeat) if !repeat.body.last().is_some_and(jumps));
        let times = if repeats { MANY } else { times };
        stmt.blocks().for_each(|nested| walk_counting(nested, times, f));
    }
}

fn edges(body: &[Stmt]) -> Vec<Edge> {
    let mut edges = Vec::new();
    walk_counting(body, 1, &mut |stmt, times| match stmt.kind {
        StmtKind::Call { proc, .. } => edges.push(Edge { callee: proc, times, is_post: false }),
        StmtKind::Post { proc, .. } => edges.push(Edge { callee: proc, times, is_post: true }),
        _ => {}
    });
    edges
}

/// How often one run of `root` runs each procedure.
fn spread(edges: &[Vec<Edge>], root: ProcId, through_posts: bool) -> Vec<u8> {
    let mut counts = vec![0; edges.len()];
    let mut pending = vec![root];
    while let Some(proc) = pending.pop() {
        checkpoint();
        if counts[proc.0] < MANY {
            counts[proc.0] += 1;
            for edge in edges[proc.0].iter().filter(|edge| through_posts || !edge.is_post) {
                pending.extend(std::iter::repeat_n(edge.callee, edge.times.into()));
            }
        }
    }
    counts
}
