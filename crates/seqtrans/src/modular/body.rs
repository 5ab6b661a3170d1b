//! One task on its own: the code that [`inline`](super::inline) leaves, with no loop, switch point, post or call.

use std::collections::BTreeSet;

use seqc_ir::{
    Block, Builder, Expr, Loop, ProcId, Span, Stmt, StmtKind, Type, Var, VarSet, preorder,
};

use super::duties::{Duty, Note, Notes};
use super::inline::assumed;
use super::refinement::{Refinement, bind};
use super::relations::Snapshot;
use super::{Setting, step_of};

pub struct Body<'a> {
    pub setting: &'a Setting<'a>,
    pub notes: &'a mut Notes,
    /// The procedure that the task runs, whose relies it may assume.
    pub kind: ProcId,
    /// The procedure that is being proved: `kind`, or one that it calls by specification.
    pub proc: ProcId,
    pub refinement: Option<&'a Refinement<'a>>,
}

impl Body<'_> {
    /// From the start of the first segment to the end of the last.
    pub fn whole(&mut self, b: &mut Builder, block: Block, results: &[Var]) {
        let proc = &self.setting.source[self.proc];
        let name = proc.span.expect("a task runs a procedure of the source");
        self.begin_segment(b, name);
        self.block(b, block);
        self.refinement.inspect(|refinement| refinement.confirm(b, results));
        self.end_segment(b, proc.body.last().and_then(|last| last.span).unwrap_or(name));
        self.refinement.inspect(|refinement| refinement.finish(b, self.notes));
    }

    fn begin_segment(&mut self, b: &mut Builder, at: Span) {
        self.notes.note(b, Note::Starts(self.setting.source[self.proc].name.clone(), at));
        b.call(self.setting.segments.procs.begin, vec![]);
    }

    fn end_segment(&mut self, b: &mut Builder, at: Span) {
        self.notes.note(b, Note::Ends(at));
        match self.refinement {
            Some(refinement) => refinement.end_segment(b, &self.setting.segments, self.notes),
            None => b.call(self.setting.segments.procs.end, vec![]),
        }
    }

    fn interfere(&self, b: &mut Builder) {
        let others = self.setting.segments.procs.interfere[&self.kind];
        b.when(self.setting.segments.has_other_tasks(), |b| b.call(others, vec![]));
    }

    fn block(&mut self, b: &mut Builder, block: Block) {
        let name = self.setting.source[self.proc].span;
        for stmt in block {
            let span = stmt.span.or(name).expect("it is of the source");
            b.span = Some(span);
            if !matches!(stmt.kind, StmtKind::Loop(_)) {
                self.guard(b, &Vec::from_iter(stmt.exprs()), stmt.written(), span);
            }
            self.stmt(b, stmt, span);
        }
    }

    fn stmt(&mut self, b: &mut Builder, mut stmt: Stmt, span: Span) {
        match stmt.kind {
            StmtKind::Assert(cond, _) if cond.as_bool() == Some(true) => {}
            StmtKind::Assert(cond, claim) => self.notes.require(b, cond, Duty::Holds(claim), span),
            StmtKind::Yield => {
                self.end_segment(b, span);
                self.interfere(b);
                self.begin_segment(b, span);
            }
            StmtKind::Post { proc, handle, .. } => {
                let child = self.setting.segments.post(b, proc);
                handle.iter().for_each(|handle| b.assign(handle, &child));
            }
            StmtKind::Call { proc, args, results } => self.take_step(b, proc, &args, &results),
            StmtKind::Loop(repeat) => self.any_iteration(b, *repeat, span),
            _ => {
                b.rebuild_nested(&mut stmt, |b, nested| self.block(b, nested));
                b.keep(stmt);
            }
        }
    }

    /// Requires the mutex of each guarded variable that is used. Claims may read any, and a task that is still
    /// alone needs none.
    fn guard(&mut self, b: &mut Builder, read: &[&Expr], written: &[Var], span: Span) {
        let Setting { source, segments, claims, .. } = self.setting;
        let mut used = VarSet::from_iter(written.iter().cloned());
        for expr in read.iter().filter(|_| !claims.contains(&span)) {
            expr.visit_vars(&mut |var| _ = used.insert(var.clone()));
        }
        for guarded in source.contracts.guarded.iter().filter(|it| used.contains(&it.var)) {
            let is_held = guarded.mutex.get().equals(&segments.me);
            let is_safe = segments.has_other_tasks().implies(is_held);
            self.notes.require(b, is_safe, Duty::Guarded(guarded.var.name().to_owned()), span);
        }
    }

    fn take_step(&self, b: &mut Builder, proc: ProcId, args: &[Expr], results: &[Var]) {
        let Setting { source, segments, written, .. } = self.setting;
        let before = Snapshot::local(b, &written[proc.0]);
        written[proc.0].iter().chain(results).for_each(|var| b.havoc(var));
        let values = bind(&source[proc], args, &Vec::from_iter(results.iter().map(Var::get)));
        let holds = |clause| before.relates(clause, &segments.me, &values);
        step_of(source, proc).iter().for_each(|clause| b.assume(holds(clause)));
    }

    /// Runs no iteration or any one, and goes on only if the loop ends there. The head asserts the invariants.
    ///
    /// If it has a switch point or a post, a segment also ends before each iteration.
    fn any_iteration(&mut self, b: &mut Builder, repeat: Loop, span: Span) {
        let Loop { head, cond, body, .. } = repeat;
        let splitting = |stmt: &Stmt| stmt.is_switch_point() || stmt.posted().is_some();
        let splits = head.iter().chain(&body).any(|stmt| stmt.any(&splitting));
        let stepped_before = self.refinement.filter(|_| splits).map(|refinement| {
            self.end_segment(b, span);
            self.begin_segment(b, span);
            (refinement, b.save("had_stepped", &refinement.has_stepped))
        });

        let iterates = b.choose("iterates", Type::Bool);
        b.when(&iterates, |b| {
            self.earlier_iterations(b, &head, &body);
            if splits {
                b.call(self.setting.segments.procs.assume_invariants, vec![]);
                self.begin_segment(b, span);
            }
            self.block(b, assumed(head.clone()));
            b.assume(&cond);
            self.block(b, body);
        });
        self.block(b, head);
        self.guard(b, &[&cond], &[], span);
        b.when(&cond, |b| {
            if splits {
                self.end_segment(b, span);
            }
            if let Some((refinement, before)) = stepped_before {
                let is_idle = refinement.has_stepped.get().equals(&before);
                self.notes.require(b, is_idle, Duty::OneStep, refinement.clause());
            }
            b.assume(false);
        });
    }

    fn earlier_iterations(&self, b: &mut Builder, head: &[Stmt], body: &[Stmt]) {
        let Setting { segments, written, .. } = self.setting;
        let stmts = || preorder(head).chain(preorder(body));
        let by_calls = stmts().filter_map(Stmt::callee).flat_map(|it| &written[it.0]);
        let changed: BTreeSet<&Var> = stmts().flat_map(Stmt::written).chain(by_calls).collect();
        let (shared, locals): (Vec<&Var>, _) = changed.iter().partition(|var| var.is_global());
        locals.iter().for_each(|var| b.havoc(var));
        let posted: BTreeSet<ProcId> = stmts().filter_map(Stmt::posted).collect();
        posted.iter().for_each(|&kind| segments.admit(b, kind));
        let havoc_shared = |b: &mut Builder| shared.iter().for_each(|var| b.havoc(var));
        if !stmts().any(Stmt::is_switch_point) {
            havoc_shared(b);
        } else if shared.is_empty() || self.refinement.is_some() {
            // Only other tasks have changed anything.
            self.interfere(b);
        } else {
            // A mutex that the loop locks or unlocks may have been free meanwhile, whoever holds it now.
            havoc_shared(b);
            b.when(segments.has_other_tasks(), |b| b.call(segments.procs.others_run, vec![]));
            havoc_shared(b);
        }
    }
}
