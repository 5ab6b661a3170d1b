//! What a task may assume of the others between two of its segments, and what each segment owes them.

use std::collections::BTreeMap;

use seqc_ir::{
    Builder, CallGraph, Edges, Expr, ProcId, Program, Stmt, StmtKind, Type, Var, VarSet,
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
    pub kinds: BTreeMap<ProcId, Kind>,
    pub procs: SharedProcs,
}

/// The tasks that run one procedure.
pub struct Kind {
    is_posted: bool,
    /// The kinds that such a task may bring about, its own among them.
    offspring: Vec<ProcId>,
    /// Whether there may be one besides the task that is being proved.
    exists: Var,
    /// Whether `other` is one.
    is_watched: Var,
}

#[derive(Default)]
pub struct SharedProcs {
    pub begin: ProcId,
    /// Requires the invariants, and the relies of all other tasks.
    pub end: ProcId,
    pub assume_invariants: ProcId,
    /// Any segments of other tasks, of which only the mutexes tell anything.
    pub others_run: ProcId,
    /// Any segments of other tasks, as each kind of task sees them.
    pub interfere: BTreeMap<ProcId, ProcId>,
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
        let locked = source.stmts().filter(locking).flat_map(Stmt::written).cloned().collect();
        let mut segments = Segments {
            me: proof.add_global("self", Type::Task),
            other: proof.add_global("other", Type::Task),
            start: Snapshot::new(&shared, |name, ty| proof.add_global(name, ty)),
            mutexes: &locked & &shared,
            shared,
            kinds,
            procs: SharedProcs::default(),
        };
        segments.procs = segments.define(source, proof, notes);
        segments
    }

    fn define(&self, source: &Program, proof: &mut Program, notes: &mut Notes) -> SharedProcs {
        let begin = proof.define("begin_segment", |b| {
            self.choose_task(b, &self.other, &[&self.me]);
            self.kinds.values().for_each(|kind| b.assign(&kind.is_watched, &kind.exists));
            self.start.take(b);
        });
        let end = proof.define("end_segment", |b| {
            let monitor = hook_body(b, source, source.monitor);
            notes.require_asserted(b, monitor, Duty::KeepsInvariant);
            for (&id, kind) in &self.kinds {
                for rely in relies_of(source, id) {
                    let is_kept = self.start.relates(rely, &self.other, &[]);
                    let duty = Duty::KeepsRely(source[id].name.clone());
                    notes.require(b, kind.is_watched.get().implies(is_kept), duty, rely.span);
                }
            }
        });
        let assume_invariants = proof.define("assume_invariants", |b| {
            let monitor = hook_body(b, source, source.monitor);
            b.keep_all(assumed(monitor));
        });
        let others_run = proof.define("others_run", |b| self.havoc_unless_held(b, source));
        let interfere = |&id: &ProcId| {
            let proc = proof.define(format!("rely.{}", source[id].name), |b| {
                let relies = relies_of(source, id);
                let olds: VarSet = relies.iter().flat_map(|it| it.olds.values()).cloned().collect();
                let before = Snapshot::local(b, &olds);
                b.call(others_run, Vec::new());
                relies.iter().for_each(|it| b.assume(before.relates(it, &self.me, &[])));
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

    /// Whether any task has been posted.
    pub fn has_other_tasks(&self) -> Expr {
        disjunction(self.kinds.values().filter(|kind| kind.is_posted).map(|kind| &kind.exists))
    }

    pub fn start_alone(&self, b: &mut Builder) {
        self.kinds.values().for_each(|kind| b.assign(&kind.exists, false));
    }

    /// Any tasks may be there, beside one of `mine`.
    pub fn start_among_all(&self, b: &mut Builder, mine: ProcId) {
        self.kinds.iter().for_each(|(&id, it)| b.assign(&it.exists, it.is_posted || id != mine));
    }

    /// From now on there may be tasks of `kind`, and whatever they post.
    pub fn admit(&self, b: &mut Builder, kind: ProcId) {
        self.kinds[&kind].offspring.iter().for_each(|id| b.assign(&self.kinds[id].exists, true));
    }

    /// Returns the new task. The rest of the segment may be checked against its relies, in place of `other`'s.
    pub fn post(&self, b: &mut Builder, posted: ProcId) -> Var {
        let child = b.local("child", Type::Task);
        self.choose_new_task(b, &child, &[&self.me, &self.other]);
        self.admit(b, posted);
        let watches_child = b.choose("watches_child", Type::Bool);
        b.when(&watches_child, |b| {
            b.assign(&self.other, &child);
            self.kinds.iter().for_each(|(&id, kind)| b.assign(&kind.is_watched, id == posted));
            self.start.take(b);
        });
        child
    }

    pub fn choose_task(&self, b: &mut Builder, task: &Var, unlike: &[&Var]) {
        b.havoc(task);
        let taken = unlike.iter().map(|it| it.get()).chain([Expr::zero(&Type::Task)]);
        b.assume(conjunction(taken.map(|taken| !taken.equals(task))));
    }

    pub fn choose_new_task(&self, b: &mut Builder, task: &Var, unlike: &[&Var]) {
        self.choose_task(b, task, unlike);
        for mutex in &self.mutexes {
            b.assume(in_all_cells([mutex.get()], |[holder]| !holder.equals(task)));
        }
    }
}

/// The set-up or the monitor, written out.
pub fn hook_body(b: &mut Builder, source: &Program, hook: Option<ProcId>) -> Vec<Stmt> {
    hook.map_or(Vec::new(), |hook| super::inline::Inliner::new(source).body(b, hook, &[]).0)
}
