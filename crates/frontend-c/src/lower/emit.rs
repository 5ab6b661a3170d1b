//! The procedure under construction: its blocks, its jumps, and whether control gets to its end.

use std::mem;

use rustc_hash::FxHashSet;
use seqc_c_memory::ObjectId;
use seqc_ir::{
    Block, Builder, Claim, CutKind, Diagnostic, Expr, ExprKind, Label, Origin, Proc, ProcId, Span,
    Stmt, StmtKind, Var, fold,
};

use super::blocks::{Lifetime, cross_blocks};
use super::{Lowerer, Mode};
use crate::failure::{Failure, Result};
use crate::finish::{Draft, is_marker};

#[derive(Default)]
pub struct Body {
    pub params: Vec<Var>,
    pub results: Vec<Var>,
    /// The innermost block.
    pub b: Builder,
    /// Whether control may get to the end of `b`. Statements that it cannot reach are not translated.
    pub reachable: bool,
    /// Allocates the automatic objects, and declares the locals of finished blocks.
    pub prologue: Builder,
    /// Releases the automatic objects.
    pub epilogue: Builder,
    /// See [`Draft`] for these four.
    pub first_values: Block,
    pub callees: Vec<Option<ProcId>>,
    pub unwinds: bool,
    pub starts_thread: bool,
    /// The havocs of the variables without an initialiser that no loop has claimed yet.
    pub uninitialised: Block,
    /// What ends the unwinding, if this is where a thread starts.
    pub catch: Option<Vec<StmtKind>>,
    /// For each `setjmp`, what takes a jump back to it.
    pub landings: Builder,
    /// The blocks that have objects of their own.
    pub lifetimes: Vec<Lifetime>,
    /// The objects of the models in it that no block has claimed yet.
    pub model_objects: Vec<ObjectId>,
    /// Whether its objects live on after it returns.
    pub keeps_objects: bool,
    /// How many cleanups that are in scope would have to run if it unwound.
    pub unwinding_cleanups: usize,
    jumped_to: FxHashSet<Label>,
}

/// A block that is not in its place yet.
pub struct Branch {
    pub block: Block,
    /// Whether control may get to its end.
    pub reachable: bool,
}

impl Body {
    pub fn new(span: Option<Span>) -> Body {
        let [b, prologue, epilogue] = [span; 3].map(builder_at);
        Body { b, reachable: true, prologue, epilogue, ..Body::default() }
    }

    pub fn into_draft(self, name: &str, origin: Origin) -> Draft {
        let Body { params, results, first_values, callees, unwinds, starts_thread, .. } = self;
        let (name, span) = (name.to_owned(), self.b.span);
        let (prologue, mut body, epilogue) =
            (self.prologue.finish(), self.b.finish(), self.epilogue.finish());
        cross_blocks(&mut body.0, &self.lifetimes, !self.keeps_objects);
        let locals = [prologue.1, body.1, epilogue.1].concat();
        let proc = Proc { name, origin, span, params, results, locals, body: body.0 };
        let (prologue, epilogue) = (prologue.0, epilogue.0);
        let landings = self.landings.finish().0;
        Draft { proc, prologue, epilogue, landings, first_values, callees, unwinds, starts_thread }
    }

    pub fn splice(&mut self, branch: Branch) {
        self.b.keep_all(branch.block);
        self.reachable = branch.reachable;
    }

    fn empty_branch(&self) -> Branch {
        Branch { block: Vec::new(), reachable: self.reachable }
    }

    pub fn goto(&mut self, label: &Label) {
        if mem::take(&mut self.reachable) {
            self.jumped_to.insert(label.clone());
            self.b.goto(label);
        }
    }

    pub fn jumps_to(&self, label: &Label) -> bool {
        self.jumped_to.contains(label)
    }

    /// Places a label to which only earlier statements jump.
    pub fn place_if_used(&mut self, label: &Label) {
        if self.jumped_to.remove(label) {
            self.place(label);
        }
    }

    pub fn place(&mut self, label: &Label) {
        self.b.label(label);
        self.reachable = true;
    }

    pub fn assume(&mut self, cond: Expr) {
        if cond.as_bool() != Some(true) {
            self.reachable &= cond.as_bool().is_none();
            self.b.assume(cond);
        }
    }

    pub fn end_process(&mut self) {
        self.assume(false.into());
    }

    /// Has `var` start as `value`, or else arbitrary, if it may be read before it is assigned.
    pub fn start_as(&mut self, var: &Var, value: Option<Expr>) -> Stmt {
        let havoc = StmtKind::Havoc(var.clone(), None);
        let kind = value.map_or(havoc, |value| StmtKind::Assign(var.into(), value));
        let first = Stmt { kind, span: self.b.span };
        self.first_values.push(first.clone());
        first
    }
}

pub fn builder_at(span: Option<Span>) -> Builder {
    let mut b = Builder::default();
    b.span = span;
    b
}

impl Lowerer<'_> {
    pub fn b(&mut self) -> &mut Builder {
        &mut self.body.b
    }

    /// Runs `build` with another span for its statements.
    pub fn at<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b().span.replace(span);
        let result = build(self);
        self.b().span = outer;
        result
    }

    /// The body that `build` makes. A failure is reported within it.
    pub fn body_of(&mut self, span: Span, build: impl FnOnce(&mut Self) -> Result<()>) -> Body {
        let outer = mem::replace(&mut self.body, Body::new(Some(span)));
        self.attempt(build);
        mem::replace(&mut self.body, outer)
    }

    /// What `build` emits, as a block that starts at the current point.
    pub fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Branch, T) {
        self.extended(self.body.empty_branch(), build)
    }

    /// `branch`, followed by what `build` emits.
    pub fn extended<T>(
        &mut self,
        mut branch: Branch,
        build: impl FnOnce(&mut Self) -> T,
    ) -> (Branch, T) {
        let inner = builder_at(self.body.b.span);
        let outer = mem::replace(&mut self.body.b, inner);
        mem::swap(&mut self.body.reachable, &mut branch.reachable);
        let result = build(self);
        mem::swap(&mut self.body.reachable, &mut branch.reachable);
        let (block, locals) = mem::replace(&mut self.body.b, outer).finish();
        locals.into_iter().for_each(|local| _ = self.body.prologue.declare(local));
        branch.block.extend(block);
        (branch, result)
    }

    pub fn branch(&mut self, cond: Expr, mut then: Branch, mut otherwise: Branch) {
        self.body.reachable = then.reachable || otherwise.reachable;
        // Markers alone must not keep a branch, and with it the choices that its condition reads.
        for side in [&mut then.block, &mut otherwise.block] {
            if side.iter().all(is_marker) {
                self.b().keep_all(mem::take(side));
            }
        }
        let is_swapped = then.block.is_empty();
        let (mut cond, mut then, otherwise) = match (then.block, otherwise.block) {
            (then, otherwise) if then.is_empty() => (fold::not(cond), otherwise, then),
            (then, otherwise) => (cond, then, otherwise),
        };
        if then.is_empty() {
            self.memory.require_written(&mut self.body.b, &cond);
            self.force_checks(cond);
            return;
        }
        // So that an assertion which holds is still seen to be reached.
        if otherwise.is_empty()
            && let StmtKind::Assert(claimed, Claim::Assertion) = &then[0].kind
            && claimed.as_bool() == Some(false)
        {
            cond = self.force_checks(cond);
            let holds = StmtKind::Assert(fold::not(cond.clone()), Claim::Assertion);
            self.b().keep(Stmt { kind: holds, span: then.remove(0).span });
        } else if is_swapped && !self.in_model() {
            // A trace says whether the condition holds, so it stays as the user wrote it.
            self.b().push(StmtKind::If(fold::not(cond), otherwise, then));
            return;
        }
        self.b().push(StmtKind::If(cond, then, otherwise));
    }

    /// `if cond { build }`.
    pub fn when<T>(&mut self, cond: Expr, build: impl FnOnce(&mut Self) -> T) -> T {
        let (then, result) = self.nested(build);
        match cond.as_bool() {
            Some(true) => self.body.splice(then),
            Some(false) => {}
            None => self.branch(cond, then, self.body.empty_branch()),
        }
        result
    }

    /// Cuts the executions that get here. `what` names the thing that is not modelled.
    pub fn cut(&mut self, what: &str) {
        let claim = Claim::Uncut(CutKind::unmodelled(what));
        let cut = Stmt { kind: StmtKind::Assert(false.into(), claim), span: self.b().span };
        if self.mode == Mode::Static {
            self.startup.cuts.keep(cut);
        } else {
            self.b().keep(cut);
            self.body.reachable = false;
        }
    }

    /// Runs `build`, and turns its failure into a cut or an error.
    pub fn attempt<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        build(self).map_err(|failure| self.report(failure)).ok()
    }

    pub fn report(&mut self, failure: Failure) {
        match failure.span.or(self.b().span) {
            Some(span) if failure.is_cut => self.at(span, |this| this.cut(&failure.message)),
            span => self.findings.diagnostics.push(Diagnostic::error(failure.message).at(span)),
        }
    }

    /// Makes the run-time checks of `value` now, so that it may be used any number of times.
    pub fn force_checks(&mut self, value: Expr) -> Expr {
        if value.may_fail() { self.materialize("checked", value) } else { value }
    }

    /// `value` as a constant or a variable.
    pub fn materialize(&mut self, name: &str, value: Expr) -> Expr {
        if value.as_var().is_some() { value } else { self.snapshot(name, value) }
    }

    /// The value that `value` has now, whatever is assigned later.
    pub fn snapshot(&mut self, name: &str, value: Expr) -> Expr {
        let stays = matches!(value.kind(), ExprKind::Const(_)) || self.mode == Mode::Await;
        if stays { value } else { self.b().save(name, value).get() }
    }
}
