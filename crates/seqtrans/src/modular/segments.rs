//! What a task may assume of the others between two of its segments, and what each segment owes them.

use std::collections::BTreeMap;

use seqc_ir::{
    Builder, CallGraph, Claim, Edges, Expr, ProcId, Program, Stmt, StmtKind, Type, Var, VarSet,
    conjunction, disjunction,
};

use super::duties::{Duty, Notes};
use super::inline::assumed;
use super::relations::{Snapshot, in_all_cells};
use super::relies_of;

/// The ghost state of a proof, and the procedures on it that all tasks share.
pub struct Segments {
    /// The task that is being proved.
    pub me: Var,
    /// The shared state at the start of the segment.
    pub start: Snapshot,
    pub shared: VarSet,
    /// Any one task besides, whose relies this segment is checked to keep.
    other: Var,
    mutexes: VarSet,
    kinds: BTreeMap<ProcId, Kind>,
    procs: SharedProcs,
}

/// The tasks that run one procedure.
struct Kind {
    is_posted: bool,
    /// The kinds that such a task may bring about, its own among them.
    offspring: Vec<ProcId>,
    /// Whether there may be one besides the task that is being proved.
    exists: Var,
    /// Whether `other` is one.
    is_watched: Var,
}

#[derive(Default)]
struct SharedProcs {
    begin: ProcId,
    end: ProcId,
    assume_invariants: ProcId,
    others_run: ProcId,
    interfere: BTreeMap<ProcId, ProcId>,
}

impl Segments {
    /// Declares it all in `proof`.
    pub fn new(source: &Program, proof: &mut Program, notes: &mut Notes) -> Segments {
        let (posted, graph) = (source.posted(), CallGraph::new(source, Edges::CallsAndPosts));
        let kind = |id: ProcId| {
            let (name, reached) = (&source[id].name, graph.reachable([id]));
            let kind = Kind {
                is_posted: posted.contains(&id),
                offspring: posted.iter().copied().filter(|it| reached[it.0]).collect(),
                exists: proof.add_global(format!("exists.{name}"), Type::Bool),
                is_watched: proof.add_global(format!("other_is.{name}"), Type::Bool),
            };
            (id, kind)
        };
        let first = Some(source.main).filter(|main| !posted.contains(main));
        let kinds = posted.iter().copied().chain(first).map(kind).collect();
        let shared = source.mutable_globals();
        let locking = |it: &&Stmt| matches!(it.kind, StmtKind::Lock(_) | StmtKind::Unlock(_));
        let mutexes =
            &source.stmts().filter(locking).flat_map(Stmt::written).cloned().collect() & &shared;
        let mut segments = Segments {
            me: proof.add_global("self", Type::Task),
            other: proof.add_global("other", Type::Task),
            start: Snapshot::new(&shared, |name, ty| proof.add_global(name, ty)),
            shared,
            mutexes,
            kinds,
            procs: SharedProcs::default(),
        };
        segments.procs = segments.define(source, proof, notes);
        segments
    }

    fn define(&self, source: &Program, proof: &mut Program, notes: &mut Notes) -> SharedProcs {
        let begin = proof.define("begin_segment", |b| {
            self.choose_task(b, &self.other, [&self.me]);
            self.kinds.values().for_each(|kind| b.assign(&kind.is_watched, &kind.exists));
            self.start.take(b);
        });
        let end = proof.define("end_segment", |b| {
            require_hook(b, source, source.monitor, Duty::KeepsInvariant, notes);
            for (&id, kind) in &self.kinds {
                for rely in relies_of(source, id) {
                    let is_kept = self.start.relates(rely, &self.other, &BTreeMap::new());
                    let duty = Duty::KeepsRely(source[id].name.clone());
                    notes.require(b, kind.is_watched.get().implies(is_kept), duty, rely.span);
                }
            }
        });
        let assume_invariants =
            proof.define("assume_invariants", |b| assume_hook(b, source, source.monitor));
        let others_run = proof.define("others_run", |b| self.havoc_unless_held(b, source));
        let interfere = |&id: &ProcId| {
            let proc = proof.define(format!("rely.{}", source[id].name), |b| {
                let relies = relies_of(source, id);
                let olds =
                    VarSet::from_iter(relies.iter().flat_map(|rely| rely.olds.values()).cloned());
                let before = Snapshot::local(b, &olds);
                b.call(others_run, Vec::new());
                relies
                    .iter()
                    .for_each(|rely| b.assume(before.relates(rely, &self.me, &BTreeMap::new())));
                b.call(assume_invariants, Vec::new());
            });
            (id, proc)
        };
        let interfere = self.kinds.keys().map(interfere).collect();
        SharedProcs { begin, end, assume_invariants, others_run, interfere }
    }

    /// Nobody takes or gives a mutex for another, or writes what is guarded by one that another holds. That needs
    /// no proof beyond the checks at each `unlock` and access.
    fn havoc_unless_held(&self, b: &mut Builder, source: &Program) {
        for var in self.shared.difference(&self.mutexes) {
            let guard = source.contracts.guarded.iter().find(|it| it.var == *var);
            let is_held = guard.map_or(false.into(), |it| it.mutex.get().equals(&self.me));
            b.when(!is_held, |b| b.havoc(var));
        }
        for mutex in &self.mutexes {
            let before = b.save("held", mutex);
            b.havoc(mutex);
            b.assume(in_all_cells([before.get(), mutex.get()], |[before, now]| {
                before.equals(&self.me).equals(now.equals(&self.me))
            }));
        }
    }

    pub fn kinds(&self) -> impl Iterator<Item = ProcId> + use<'_> {
        self.kinds.keys().copied()
    }

    pub fn begin(&self, b: &mut Builder) {
        b.call(self.procs.begin, Vec::new());
    }

    /// Requires the invariants, and the relies of all other tasks.
    pub fn end(&self, b: &mut Builder) {
        b.call(self.procs.end, Vec::new());
    }

    pub fn assume_invariants(&self, b: &mut Builder) {
        b.call(self.procs.assume_invariants, Vec::new());
    }

    /// Any segments of other tasks, of which only the mutexes tell anything.
    pub fn others_run(&self, b: &mut Builder) {
        b.call(self.procs.others_run, Vec::new());
    }

    /// Any segments of other tasks, as one of `kind` sees them.
    pub fn interfere(&self, b: &mut Builder, kind: ProcId) {
        b.call(self.procs.interfere[&kind], Vec::new());
    }

    /// Whether any task has been posted.
    pub fn has_other_tasks(&self) -> Expr {
        disjunction(self.kinds.values().filter(|kind| kind.is_posted).map(|kind| &kind.exists))
    }

    pub fn start_alone(&self, b: &mut Builder) {
        self.kinds.values().for_each(|kind| b.assign(&kind.exists, false));
    }

    /// Any tasks may be there, beside one of `mine`.
    pub fn start_among_all(&self, b: &mut Builder, mine: ProcId) {
        self.kinds
            .iter()
            .for_each(|(&id, kind)| b.assign(&kind.exists, kind.is_posted || id != mine));
    }

    /// From now on there may be tasks of `kind`, and whatever they post.
    pub fn admit(&self, b: &mut Builder, kind: ProcId) {
        self.kinds[&kind].offspring.iter().for_each(|id| b.assign(&self.kinds[id].exists, true));
    }

    /// Returns the new task. The rest of the segment may be checked against its relies, in place of `other`'s.
    pub fn post(&self, b: &mut Builder, posted: ProcId) -> Var {
        let child = b.local("child", Type::Task);
        self.choose_new_task(b, &child, [&self.me, &self.other]);
        self.admit(b, posted);
        let watches_child = b.choose("watches_child", Type::Bool);
        b.when(&watches_child, |b| {
            b.assign(&self.other, &child);
            self.kinds.iter().for_each(|(&id, kind)| b.assign(&kind.is_watched, id == posted));
            self.start.take(b);
        });
        child
    }

    pub fn choose_task<const N: usize>(&self, b: &mut Builder, task: &Var, unlike: [&Var; N]) {
        b.havoc(task);
        let taken = unlike.map(Var::get).into_iter().chain([Expr::zero(&Type::Task)]);
        b.assume(conjunction(taken.map(|taken| !taken.equals(task))));
    }

    pub fn choose_new_task<const N: usize>(&self, b: &mut Builder, task: &Var, unlike: [&Var; N]) {
        self.choose_task(b, task, unlike);
        for mutex in &self.mutexes {
            b.assume(in_all_cells([mutex.get()], |[holder]| !holder.equals(task)));
        }
    }
}

/// Runs the set-up or the monitor. What it asserts of invariants is `duty`.
pub fn require_hook(
    b: &mut Builder,
    source: &Program,
    hook: Option<ProcId>,
    duty: Duty,
    notes: &mut Notes,
) {
    let body = body_of(b, source, hook);
    b.rewrite(body, &mut |b, stmt| match (&stmt.kind, stmt.span) {
        (StmtKind::Assert(cond, claim), Some(span)) => {
            let duty = if *claim == Claim::Invariant { duty.clone() } else { Duty::Holds(*claim) };
            notes.require(b, cond.clone(), duty, span);
        }
        _ => b.keep(stmt),
    });
}

pub fn assume_hook(b: &mut Builder, source: &Program, hook: Option<ProcId>) {
    let body = body_of(b, source, hook);
    b.keep_all(assumed(body));
}

fn body_of(b: &mut Builder, source: &Program, hook: Option<ProcId>) -> Vec<Stmt> {
    hook.map_or(Vec::new(), |hook| super::inline::Inliner::new(source).body(b, hook, &[]).0)
}
