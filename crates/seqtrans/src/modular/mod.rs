//! Thread-modular proofs, after Flanagan, Freund, Qadeer and Seshia.
//!
//! Each procedure that a task runs is proved alone. At a switch point shared state changes in any way that keeps
//! the task's relies and the invariants, and in return each segment keeps those of all other tasks. The result is
//! one sequential program without loops, which chooses an obligation and fails if that may not hold.

mod admit;
mod body;
mod duties;
mod inline;
mod refinement;
mod relations;
mod segments;

use std::collections::BTreeSet;

use indexmap::IndexSet;
use seqc_ir::{
    Builder, CallGraph, Diagnostic, Edges, Expr, ExprKind, ProcId, Program, Record, Relation, Span,
    Stmt, StmtKind, Type, VarSet, preorder,
};

use self::body::Body;
use self::duties::Notes;
pub use self::duties::{Duty, Segment, Unproved};
use self::inline::{Inliner, assumed};
use self::refinement::Refinement;
use self::relations::Snapshot;
use self::segments::{Segments, hook_body};
use crate::ForeignTrace;
use crate::lower::task_numbers::number_tasks;
use crate::passes::Pass;

/// All that a proof has to show.
#[derive(Debug)]
pub struct Obligations {
    /// If this sequential program cannot fail, no execution of the source fails an assertion or a run-time check.
    pub program: Program,
    notes: Notes,
}

impl Obligations {
    /// The obligation at which a verifier's failing path ends.
    pub fn unproved(&self, records: &[Record]) -> Result<Unproved, ForeignTrace> {
        self.notes.read(records)
    }
}

/// What all obligations share.
struct Setting<'a> {
    source: &'a Program,
    segments: Segments,
    /// For each procedure, the globals that a call of it may write.
    written: Vec<VarSet>,
    /// The places of assertions, contracts and run-time checks.
    claims: BTreeSet<Span>,
}

struct Prover<'a> {
    setting: &'a Setting<'a>,
    inliner: Inliner<'a>,
    notes: Notes,
    /// Each kind of task, with each procedure that it calls by specification.
    specified: IndexSet<(ProcId, ProcId)>,
}

/// The obligations of a program that [`prepare`](crate::prepare) has been applied to.
pub fn obligations(source: &Program) -> Result<Obligations, Diagnostic> {
    admit::admit(source)?;
    let mut program = Program::new(source.globals.clone(), Vec::new(), ProcId::default());
    let mut notes = Notes::default();
    let segments = Segments::new(source, &mut program, &mut notes);
    let written = CallGraph::new(source, Edges::Calls).union(|id| source[id].globals_written());
    let assertions = source.stmts().filter(|stmt| matches!(stmt.kind, StmtKind::Assert(..)));
    let claims = assertions.filter_map(|stmt| stmt.span).collect();
    let setting = Setting { source, segments, written, claims };

    let (inliner, specified) = (Inliner::new(source), IndexSet::new());
    let mut prover = Prover { setting: &setting, inliner, notes, specified };
    let parts = prover.parts(&mut program);
    prover.inliner.within_limit()?;
    program.main = program.define("main", |b| {
        let chosen = b.choose("obligation", Type::Index(parts.len() as u32)).get();
        for (index, &part) in (0u32..).zip(&parts) {
            b.when(chosen.equals(Expr::constant(index, chosen.ty())), |b| b.call(part, Vec::new()));
        }
    });

    let me = setting.segments.me.get();
    let name_self = |part: &Expr| matches!(part.kind(), ExprKind::SelfTask).then(|| me.clone());
    program.walk_mut(&mut |stmt| stmt.map_exprs(|expr| expr.substitute(&mut &name_self)));
    number_tasks(&mut program, &Type::Int);
    program.max_active = Some(1);
    Pass::Scheme.finish(&program, &|_, _| {});
    Ok(Obligations { program, notes: prover.notes })
}

impl Prover<'_> {
    fn parts(&mut self, proof: &mut Program) -> Vec<ProcId> {
        let Setting { source, segments, .. } = self.setting;
        let name = |what: &str, id: ProcId| format!("{what}.{}", source[id].name);
        let mut parts = vec![proof.define(name("first", source.main), |b| self.first_task(b))];
        for kind in source.posted() {
            parts.push(proof.define(name("task", kind), |b| self.posted_task(b, kind)));
        }
        for &kind in segments.kinds.keys().filter(|&&kind| !relies_of(source, kind).is_empty()) {
            parts.push(proof.define(name("reflexive", kind), |b| self.reflexive(b, kind)));
            parts.push(proof.define(name("transitive", kind), |b| self.transitive(b, kind)));
        }
        let mut done = 0;
        while let Some(&(kind, proc)) = self.specified.get_index(done) {
            parts.push(proof.define(name("atomic", proc), |b| self.implements(b, kind, proc)));
            done += 1;
        }
        parts
    }

    fn first_task(&mut self, b: &mut Builder) {
        let Setting { source, segments, .. } = self.setting;
        segments.choose_task(b, &segments.me, &[]);
        for hook in [source.setup, source.monitor] {
            let body = hook_body(b, source, hook);
            self.notes.require_asserted(b, body, Duty::HoldsInitially);
        }
        segments.start_alone(b);
        self.run(b, source.main, &[], None);
    }

    /// It knows only that its preconditions held at the post, where the invariants need not.
    fn posted_task(&mut self, b: &mut Builder, kind: ProcId) {
        let segments = &self.setting.segments;
        self.any_state(b);
        let args = self.any_arguments(b, kind);
        let poster = b.save("poster", &segments.me);
        segments.choose_new_task(b, &segments.me, &[&poster]);
        segments.start_among_all(b, kind);
        b.call(segments.procs.interfere[&kind], vec![]);
        self.run(b, kind, &args, None);
    }

    fn reflexive(&mut self, b: &mut Builder, kind: ProcId) {
        self.any_state(b);
        b.call(self.setting.segments.procs.assume_invariants, vec![]);
        self.require_relies(b, kind, &Snapshot::default(), Duty::Reflexive);
    }

    fn transitive(&mut self, b: &mut Builder, kind: ProcId) {
        let segments = &self.setting.segments;
        self.any_state(b);
        let first = Snapshot::local(b, &segments.shared);
        b.call(segments.procs.interfere[&kind], vec![]);
        b.call(segments.procs.interfere[&kind], vec![]);
        self.require_relies(b, kind, &first, Duty::Transitive);
    }

    fn implements(&mut self, b: &mut Builder, kind: ProcId, proc: ProcId) {
        let segments = &self.setting.segments;
        self.any_state(b);
        b.call(segments.procs.assume_invariants, vec![]);
        let args = self.any_arguments(b, proc);
        segments.start_among_all(b, kind);
        let refinement = Refinement::start(b, self.setting, proc, &args);
        self.run(b, kind, &args, Some(&refinement));
    }

    /// Proves the procedure that `refines` is about, or else the whole of a task of `kind`.
    fn run(&mut self, b: &mut Builder, kind: ProcId, args: &[Expr], refines: Option<&Refinement>) {
        let (proc, notes) = (refines.map_or(kind, |it| it.proc), &mut self.notes);
        let (block, results) = self.inliner.body(b, proc, args);
        self.specified.extend(preorder(&block).filter_map(Stmt::callee).map(|it| (kind, it)));
        Body { setting: self.setting, notes, kind, proc, refinement: refines }
            .whole(b, block, &results);
    }

    /// Only what never changes is as the set-up left it.
    fn any_state(&self, b: &mut Builder) {
        let Setting { source, segments, .. } = self.setting;
        segments.choose_task(b, &segments.me, &[]);
        let setup = hook_body(b, source, source.setup);
        b.keep_all(assumed(setup));
        segments.shared.iter().for_each(|var| b.havoc(var));
        segments.choose_task(b, &segments.me, &[]);
    }

    fn any_arguments(&mut self, b: &mut Builder, proc: ProcId) -> Vec<Expr> {
        let params = &self.setting.source[proc].params;
        let args: Vec<Expr> =
            params.iter().map(|param| b.choose(param.name(), param.ty().clone()).get()).collect();
        let preconditions = b.block(|b| self.inliner.preconditions(b, proc, &args));
        b.keep_all(assumed(preconditions));
        args
    }

    fn require_relies(&mut self, b: &mut Builder, kind: ProcId, since: &Snapshot, duty: Duty) {
        for rely in relies_of(self.setting.source, kind) {
            let holds = since.relates(rely, &self.setting.segments.me, &[]);
            self.notes.require(b, holds, duty.clone(), rely.span);
        }
    }
}

fn relies_of(source: &Program, proc: ProcId) -> &[Relation] {
    source.contracts.of.get(&proc).map_or(&[], |contract| &contract.relies)
}

fn step_of(source: &Program, proc: ProcId) -> &[Relation] {
    source.contracts.of.get(&proc).map_or(&[], |contract| &contract.step)
}
