//! How far a verifier must inline and unroll, so that it cuts nothing that the program allows.

use seqc_ir::{CallGraph, Edges, Loop, LoopBound, ProcId, Program, Stmt, StmtKind};

/// Counts stop growing here, the largest number that Boogie's flags take. No run with it ever finishes.
const LIMIT: u64 = i32::MAX as u64;

/// The part of a program that can run, and the depths that it needs.
pub(crate) struct Bounds<'p> {
    program: &'p Program,
    pub(crate) graph: CallGraph,
    /// The procedures that `main` reaches, itself included.
    pub(crate) reached: Vec<ProcId>,
}

impl<'p> Bounds<'p> {
    pub(crate) fn new(program: &'p Program) -> Bounds<'p> {
        let graph = CallGraph::new(program, Edges::Calls);
        let is_reached = graph.reachable([program.main]);
        let reached = program.proc_ids().filter(|id| is_reached[id.0]).collect();
        Bounds { program, graph, reached }
    }

    /// For `{:inline}`, which counts each procedure's own activations along a chain of calls.
    pub(crate) fn inline_depth(&self, proc: ProcId) -> u64 {
        let depth = self.program.max_active.filter(|_| self.graph.is_recursive(proc));
        depth.map_or(1, u64::from).clamp(1, LIMIT)
    }

    /// For Corral's `/recursionBound`, which applies to each loop and each procedure by itself.
    pub(crate) fn recursion_bound(&self) -> u64 {
        let stmts = self.reached.iter().flat_map(|&proc| self.program[proc].stmts());
        let for_loops = stmts.filter_map(|stmt| match &stmt.kind {
            StmtKind::Loop(repeat) => Some(one_more(trips(repeat))),
            _ => None,
        });
        self.reached.iter().map(|&proc| self.inline_depth(proc)).chain(for_loops).fold(1, u64::max)
    }

    /// For Boogie's `/loopUnroll`. It unrolls after inlining, and gives an outermost loop one budget for
    /// all the iterations within it: its own, those of nested loops, and those of loops in callees.
    pub(crate) fn loop_unroll(&self) -> u64 {
        let mut per_call = vec![0; self.program.procs.len()];
        for members in self.graph.components() {
            let of_call = |callee: ProcId| match self.graph.same_component(members[0], callee) {
                true => Work { own: 0, recursive_calls: 1 },
                false => Work { own: per_call[callee.0], recursive_calls: 0 },
            };
            let activations =
                members.iter().map(|&proc| work(&self.program[proc].body, &of_call, &mut 0));
            let total = worst_recursion(activations.collect(), self.inline_depth(members[0]));
            members.iter().for_each(|proc| per_call[proc.0] = total);
        }
        let of_call = |callee: ProcId| Work { own: per_call[callee.0], recursive_calls: 0 };
        let longest_nests = self.reached.iter().map(|&proc| {
            let mut longest = 0;
            work(&self.program[proc].body, &of_call, &mut longest);
            longest.min(per_call[proc.0])
        });
        one_more(longest_nests.max().unwrap_or(0))
    }
}

fn one_more(count: u64) -> u64 {
    LIMIT.min(count + 1)
}

fn trips(repeat: &Loop) -> u64 {
    match repeat.bound {
        LoopBound::Proven(trips) | LoopBound::Cut(trips) => LIMIT.min(trips.into()),
        LoopBound::Open => LIMIT,
    }
}

/// At most how many loop iterations some code runs: `own`, and those of its recursive calls.
#[derive(Clone, Copy, Default)]
struct Work {
    own: u64,
    recursive_calls: u64,
}

impl Work {
    fn combine(self, other: Work, f: impl Fn(u64, u64) -> u64) -> Work {
        let capped = |a, b| LIMIT.min(f(a, b));
        let recursive_calls = capped(self.recursive_calls, other.recursive_calls);
        Work { own: capped(self.own, other.own), recursive_calls }
    }
}

/// The work of `block`. Raises `longest_nest` to the iterations within any one of its loops.
fn work(block: &[Stmt], of_call: &impl Fn(ProcId) -> Work, longest_nest: &mut u64) -> Work {
    block.iter().fold(Work::default(), |sum, stmt| {
        let mut nested = |block| work(block, of_call, longest_nest);
        let added = match &stmt.kind {
            StmtKind::Call { proc, .. } => of_call(*proc),
            StmtKind::If(_, then, otherwise) => nested(then).combine(nested(otherwise), u64::max),
            StmtKind::Loop(repeat) => {
                let (trips, head, mut body) =
                    (trips(repeat), nested(&repeat.head), nested(&repeat.body));
                body.own += 1;
                let nest = head.combine(body, |head, body| (trips + 1) * head + trips * body);
                *longest_nest = nest.own.max(*longest_nest);
                nest
            }
            _ => return sum,
        };
        sum.combine(added, |a, b| a + b)
    })
}

/// Bounds the iterations of a call among procedures that may each be active `depth` times.
///
/// It lets any of them call any other. Then the worst chain of calls has deepest those with the most work
/// of their own for each extra call that they make, since swapping two neighbours into that order never loses.
fn worst_recursion(mut activations: Vec<Work>, depth: u64) -> u64 {
    let extra_calls = |work: &Work| work.recursive_calls.saturating_sub(1);
    activations.retain(|work| work.own > 0 || extra_calls(work) > 0);
    activations.sort_by(|a, b| (extra_calls(a) * b.own).cmp(&(extra_calls(b) * a.own)));
    activations.iter().fold(0, |deeper, work| {
        if extra_calls(work) == 0 {
            return LIMIT.min(deeper + depth * work.own);
        }
        let doublings_to_limit = u64::from(LIMIT.ilog2()) + 2;
        (0..depth.min(doublings_to_limit))
            .fold(deeper, |deeper, _| LIMIT.min(work.own + work.recursive_calls * deeper))
    })
}
