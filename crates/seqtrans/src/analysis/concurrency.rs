//! Which statements of a lowered program two tasks can be at together.
//!
//! They cannot if one task is yet to be posted, if both hold one lock, or if one has waited for a latch that the
//! other has yet to set.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{
    BinOp, CallGraph, Edges, Expr, ExprKind, ProcId, Program, Stmt, StmtKind, Type, Var, VarSet,
    checkpoint, preorder,
};

use super::flow::{Forward, forward};
use super::lineage::{Lineage, TaskPhase};
use super::numbering::{Node, StmtId};
use super::synchronization::{Latch, flag_write, latches, possible_locks, zero_test};
use super::{is_shared, reads_shared, written_within};
use crate::Settings;
use crate::lower::unroll::task_number;
use crate::passes::Optimization;

/// What is known whenever a task is at some statement.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Context {
    phase: TaskPhase,
    /// The locks that it holds. Nobody else writes them.
    pub held: VarSet,
    /// The latches that it has found set.
    awaited: VarSet,
    /// How many of its own latches it may have set.
    signalled: usize,
}

/// What a statement does with the shared state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Plain,
    /// Waits for a lock or a latch, or takes the lock.
    Acquires,
    /// Frees a lock, or sets a latch.
    Releases,
}

/// A statement that touches shared state, or marks an access.
pub struct Site<'a> {
    pub stmt: &'a Node<'a>,
    /// An index into [`Concurrency::contexts`].
    pub context: usize,
    pub role: Role,
}

#[derive(Default)]
pub struct Concurrency<'a> {
    pub sites: Vec<Site<'a>>,
    pub contexts: IndexSet<Context>,
    /// The checks that a task holds a lock, where it is sure to.
    pub redundant: FxHashSet<StmtId>,
    latches: FxHashMap<Var, Latch>,
}

impl<'a> Concurrency<'a> {
    /// Without [`Optimization::Locks`], only the order of posts counts.
    pub fn of(program: &Program, bodies: &'a [Vec<Node>], settings: Settings) -> Concurrency<'a> {
        let with_locks = settings.passes.has(Optimization::Locks);
        let lineage = settings.scheme.unrolls().then(|| Lineage::of(program));
        let mut locks = if with_locks { possible_locks(program) } else { VarSet::new() };
        let lineage = lineage.as_ref();
        let latches = lineage.filter(|_| with_locks).map(|it| latches(program, it));
        let latches = latches.unwrap_or_default();
        locks.retain(|var| !latches.contains_key(var));
        loop {
            let found = Concurrency { latches: latches.clone(), ..Concurrency::default() };
            let mut locksets = Locksets { found, lineage, locks, ..Locksets::default() };
            locksets.run(program, bodies);
            let broken = locksets.broken_locks();
            if broken.is_empty() {
                let sure = locksets.checks.iter().filter(|it| !locksets.anonymous.contains(it.1));
                return Concurrency { redundant: sure.map(|it| it.0).collect(), ..locksets.found };
            }
            locks = &locksets.locks - &broken;
        }
    }

    /// Whether two tasks can be in the two contexts at once.
    pub fn may_meet(&self, a: usize, b: usize) -> bool {
        self.is_unordered(a, b) && self.contexts[a].held.is_disjoint(&self.contexts[b].held)
    }

    fn is_unordered(&self, a: usize, b: usize) -> bool {
        checkpoint();
        let (a, b) = (&self.contexts[a], &self.contexts[b]);
        let precedes = |early: &Context, late: &Context| {
            let mut awaited = late.awaited.iter().map(|var| self.latches[var]);
            awaited.any(|latch| latch.task == early.phase.task && latch.rank >= early.signalled)
        };
        a.phase.may_meet(&b.phase) && !precedes(a, b) && !precedes(b, a)
    }
}

/// One pass over the program, on the assumption that all of `locks` keep tasks apart.
#[derive(Default)]
struct Locksets<'s, 'a> {
    found: Concurrency<'a>,
    lineage: Option<&'s Lineage>,
    locks: VarSet,
    /// For each procedure, the locks that a call may write, and whether it may post.
    effects: Vec<(VarSet, bool)>,
    proc: ProcId,
    phase: TaskPhase,
    signalled: usize,
    /// The writes of a lock that neither take it when it is free nor free it when it is held, by context.
    irregular: Vec<(&'a Var, usize)>,
    /// The locks that a task was taken to hold because it found its own number there.
    recognised: VarSet,
    /// Those that are also taken with something other than the holder's number.
    anonymous: VarSet,
    /// Where a task that holds a lock looks for its own number there.
    checks: Vec<(StmtId, &'a Var)>,
}

/// What holds on all paths to a point.
#[derive(Clone, Default)]
struct Known {
    held: VarSet,
    awaited: VarSet,
    /// The locks that were found free in this segment.
    free: VarSet,
    /// The site of a wait for a free lock, if nothing of note has happened since.
    wait: Option<usize>,
}

impl<'a> Locksets<'_, 'a> {
    fn run(&mut self, program: &Program, bodies: &'a [Vec<Node>]) {
        let calls = CallGraph::new(program, Edges::Calls);
        let posts = calls.reaches(|id| !program[id].posted().is_empty());
        let written = calls.union(|id| &program[id].globals_written() & &self.locks);
        let starts: Vec<(ProcId, TaskPhase)> = match self.lineage {
            Some(lineage) => lineage.order.iter().map(|&id| (id, lineage.at_start(id))).collect(),
            None => program.proc_ids().zip(phases_on_entry(program, &calls, &posts)).collect(),
        };
        self.effects = written.into_iter().zip(posts).collect();
        for (id, phase) in starts {
            (self.proc, self.phase, self.signalled) = (id, phase, 0);
            forward(self, &bodies[id.0], Known::default());
        }
    }

    /// An irregular write is harmless only if no other task can be using the lock, as when it is set up.
    fn broken_locks(&self) -> VarSet {
        let mut users: FxHashMap<&Var, FxHashSet<usize>> = FxHashMap::default();
        for &Site { stmt, context, .. } in &self.found.sites {
            checkpoint();
            let mut note = |var| _ = users.entry(var).or_default().insert(context);
            self.found.contexts[context].held.iter().chain(stmt.written()).for_each(&mut note);
            stmt.exprs().for_each(|expr| expr.visit_vars(&mut note));
        }
        let mut broken = &self.recognised & &self.anonymous;
        for &(lock, context) in &self.irregular {
            let may_meet = |&user: &usize| self.found.is_unordered(context, user);
            if !broken.contains(lock) && users[lock].iter().any(may_meet) {
                broken.insert(lock.clone());
            }
        }
        broken
    }

    fn note(&mut self, stmt: &'a Node, known: &Known, role: Role) -> usize {
        let (held, awaited) = (known.held.clone(), known.awaited.clone());
        let here = Context { phase: self.phase.clone(), held, awaited, signalled: self.signalled };
        let (context, _) = self.found.contexts.insert_full(here);
        self.found.sites.push(Site { stmt, context, role });
        context
    }

    fn is_own_number(&self, value: &Expr) -> bool {
        let is_numbered = self.lineage.is_some() && matches!(value.ty(), Type::Index(_));
        *value.kind() == ExprKind::SelfTask
            || is_numbered && *value == task_number(self.proc, value.ty())
    }

    fn write_lock(&mut self, stmt: &'a Node, lock: &'a Var, frees: bool, known: &mut Known) {
        let wait = known.wait.take();
        let is_regular = known.free.remove(lock) && !frees || frees && known.held.contains(lock);
        let role = match (is_regular, frees) {
            (false, _) => Role::Plain,
            (true, true) => Role::Releases,
            (true, false) => Role::Acquires,
        };
        let context = self.note(stmt, known, role);
        self.irregular.extend((!is_regular).then_some((lock, context)));
        if frees {
            known.held.remove(lock);
            return;
        }
        known.held.insert(lock.clone());
        if !stmt.exprs().all(|value| self.is_own_number(value)) {
            self.anonymous.insert(lock.clone());
        }
        if let Some(wait) = wait.map(|site| &mut self.found.sites[site])
            && wait.stmt.exprs().all(|cond| zero_test(cond) == Some((lock, true)))
        {
            wait.role = role;
        }
    }

    fn pass_test(&mut self, stmt: &'a Node, cond: &'a Expr, known: &mut Known) {
        if let ExprKind::Binary(BinOp::Eq, left, right) = cond.kind()
            && let Some(lock) = left.as_var().filter(|var| self.locks.contains(var))
            && self.is_own_number(right)
        {
            if known.held.insert(lock.clone()) {
                self.recognised.insert(lock.clone());
            } else {
                self.checks.push((stmt.id, lock));
            }
        }
        let waited_for = zero_test(cond).filter(|_| matches!(stmt.kind, StmtKind::Assume(_)));
        let is_latch =
            waited_for.is_some_and(|(var, zero)| !zero && self.found.latches.contains_key(var));
        known.wait = waited_for.map(|_| self.found.sites.len());
        self.note(stmt, known, if is_latch { Role::Acquires } else { Role::Plain });
        self.branch(cond, true, known);
    }

    /// Accounts for all that a call or a loop may do.
    fn pass_over(&mut self, stmt: &Stmt, known: &mut Known) {
        known.free.clear();
        known.held = &known.held - &written_within(stmt);
        for stmt in preorder(std::slice::from_ref(stmt)) {
            if let Some(proc) = stmt.callee() {
                known.held.retain(|lock| !self.effects[proc.0].0.contains(lock));
            }
            if self.phase.is_alone() && may_post(stmt, |callee| self.effects[callee.0].1) {
                self.phase = TaskPhase::FIRST;
            }
        }
    }
}

impl<'a> Forward<'a> for Locksets<'_, 'a> {
    type State = Known;

    fn step(&mut self, stmt: &'a Node, known: &mut Known) {
        let (wait, flag, latches) = (known.wait.take(), flag_write(stmt), &self.found.latches);
        let is_private = !stmt.written().iter().any(is_shared) && !reads_shared(stmt);
        if stmt.is_switch_point() {
            known.free.clear();
        }
        match &stmt.kind {
            StmtKind::Record(..) | StmtKind::Assign(..) if is_private => known.wait = wait,
            StmtKind::Call { .. } | StmtKind::Loop(_) => {
                self.pass_over(stmt, known);
                self.note(stmt, known, Role::Plain);
            }
            &StmtKind::Post { proc, .. } => {
                self.note(stmt, known, Role::Plain);
                match self.lineage {
                    Some(lineage) => lineage.note_post(&mut self.phase, proc),
                    None => self.pass_over(stmt, known),
                }
            }
            StmtKind::Access(_) | StmtKind::Atomic(_) => _ = self.note(stmt, known, Role::Plain),
            _ if is_private => {}
            StmtKind::Assume(cond) | StmtKind::Assert(cond, _) => self.pass_test(stmt, cond, known),
            _ if let Some((lock, frees)) = flag.filter(|it| self.locks.contains(it.0)) => {
                known.wait = wait;
                self.write_lock(stmt, lock, frees, known)
            }
            _ if let Some(&latch) = flag.filter(|it| !it.1).and_then(|it| latches.get(it.0)) => {
                self.note(stmt, known, Role::Releases);
                self.signalled = self.signalled.max(latch.rank + 1);
            }
            _ => _ = self.note(stmt, known, Role::Plain),
        }
    }

    fn branch(&mut self, cond: &'a Expr, holds: bool, known: &mut Known) {
        let Some((var, zero)) = zero_test(cond) else { return };
        if zero == holds && self.locks.contains(var) {
            known.free.insert(var.clone());
        } else if zero != holds && self.found.latches.contains_key(var) {
            known.awaited.insert(var.clone());
        }
    }

    fn join(a: Known, b: Known) -> Known {
        let (held, awaited) = (&a.held & &b.held, &a.awaited & &b.awaited);
        Known { held, awaited, free: &a.free & &b.free, wait: None }
    }
}

fn may_post(stmt: &Stmt, posts: impl Fn(ProcId) -> bool) -> bool {
    stmt.posted().is_some() || stmt.callee().is_some_and(posts)
}

/// Who enters each procedure of a program that is not unrolled.
fn phases_on_entry(program: &Program, calls: &CallGraph, posts: &[bool]) -> Vec<TaskPhase> {
    let posts = |stmt: &Stmt| may_post(stmt, |callee| posts[callee.0]);
    let mut called_after_post = Vec::new();
    for proc in &program.procs {
        let mut has_posted = false;
        for stmt in proc.stmts() {
            called_after_post.extend(stmt.callee().filter(|_| has_posted));
            let repeats = matches!(stmt.kind, StmtKind::Loop(_));
            has_posted = has_posted || posts(stmt) || repeats && stmt.any(&posts);
        }
    }
    let (by_others, after_post) =
        (calls.reachable(program.posted()), calls.reachable(called_after_post));
    let phase = |id: ProcId| match (by_others[id.0], after_post[id.0]) {
        (true, _) => TaskPhase::ANY,
        (false, true) => TaskPhase::FIRST,
        (false, false) => TaskPhase::ALONE,
    };
    program.proc_ids().map(phase).collect()
}
