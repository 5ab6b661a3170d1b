//! Procedures and their contracts.

use rustc_hash::FxHashMap;
use seqc_ir::{Builder, Claim, Label, Origin, Proc, ProcId, Scope, Stmt, StmtKind, Var};

use super::Lowerer;
use super::expr::Names;
use super::stmt::{Frame, portable_attributes};
use crate::boogie::ast::{self, Clause, Implementation, Name, Procedure, Signature, Variable};
use crate::errors::{Fallible, quote};
use crate::{prepend_live_havocs, structure_jumps};

impl<'a> Lowerer<'a> {
    /// Declares a procedure when it is first named. [`Lowerer::define`] gives it its body.
    pub(super) fn proc_id(&mut self, name: Name<'a>) -> Fallible<ProcId> {
        if let Some(&id) = self.procs.get(name.text) {
            return Ok(id);
        }
        let declared = &self.procedure(name)?.signature;
        let signature =
            self.index.implementations.get(name.text).map_or(declared, |it| &it.signature);
        if declared.is_polymorphic {
            return Err(self.unsupported("a polymorphic procedure", name.span));
        }
        let mut lists = [Vec::new(), Vec::new()];
        let pairs =
            [(&declared.params, &signature.params), (&declared.results, &signature.results)];
        for (list, ((theirs, own), noun)) in
            lists.iter_mut().zip(pairs.into_iter().zip(["parameter", "result"]))
        {
            self.expect_count(signature.name, noun, theirs.len(), own.len())?;
            for (theirs, own) in theirs.iter().zip(own) {
                let (expected, var) =
                    (self.variable(theirs, Scope::Local)?, self.variable(own, Scope::Local)?);
                self.expect(var.ty(), expected.ty(), own.name.span)?;
                list.push(var);
            }
        }
        let ([params, results], span) = (lists, signature.name.span);
        self.theory.attributes.insert(span, portable_attributes(&declared.attributes));
        let proc = Proc {
            origin: Origin::Source,
            span: Some(span),
            results,
            ..Proc::generated(name.text, params, |_| {})
        };
        let id = self.program.add_proc(proc);
        self.procs.insert(name.text, id);
        Ok(id)
    }

    pub(super) fn procedure(&mut self, name: Name<'a>) -> Fallible<&'a Procedure<'a>> {
        let procedures = &self.index.procedures;
        procedures
            .get(name.text)
            .copied()
            .ok_or_else(|| self.undeclared("procedure", name, procedures.keys().copied()))
    }

    pub(super) fn define(&mut self, name: &str, id: ProcId) -> Fallible<()> {
        let (procedure, mut b) = (self.index.procedures[name], Builder::default());
        let mut contract = self.names_of(&procedure.signature, id);
        let havocs = match self.index.implementations.get(name) {
            Some(implementation) => {
                self.implemented(&mut b, procedure, implementation, id, &mut contract)?
            }
            None => self.specified(&mut b, procedure, id, &mut contract).map(|()| Vec::new())?,
        };
        let (body, locals) = b.finish();
        let proc = &mut self.program[id];
        (proc.body, proc.locals) = (body, locals);
        structure_jumps(proc).map_err(|error| self.errors.report(error))?;
        prepend_live_havocs(proc, havocs);
        Ok(())
    }

    fn names_of(&self, signature: &Signature<'a>, id: ProcId) -> Names<'a> {
        let declared = signature.params.iter().chain(&signature.results).map(|it| it.name.text);
        let mut names = Names::default();
        names.locals = declared.zip(self.program[id].vars().cloned()).collect();
        names
    }

    /// A procedure without a body does what its contract says, in one step.
    fn specified(
        &mut self,
        b: &mut Builder,
        procedure: &'a Procedure<'a>,
        id: ProcId,
        names: &mut Names<'a>,
    ) -> Fallible<()> {
        let (mut lowered, span) = (Ok(()), procedure.signature.name.span);
        let step = b.block(|b| {
            let checked = procedure.requires.iter().filter(|clause| !clause.is_free);
            let rest = b.block(|b| {
                self.clauses(b, checked, Some(Claim::Precondition), names);
                b.span = Some(span);
                for &name in &procedure.modifies {
                    lowered = lowered.and(self.var(name, names).map(|var| havoc(b, &var)));
                }
                self.program[id].results.iter().for_each(|result| b.havoc(result));
                self.clauses(b, procedure.ensures.iter(), None, names);
            });
            save_olds(b, names);
            b.keep_all(rest);
        });
        b.span = Some(span);
        self.one_step(b, step);
        lowered
    }

    /// Returns a `Havoc` for each local and result.
    fn implemented(
        &mut self,
        b: &mut Builder,
        procedure: &'a Procedure<'a>,
        implementation: &'a Implementation<'a>,
        id: ProcId,
        contract: &mut Names<'a>,
    ) -> Fallible<Vec<Stmt>> {
        let Implementation { signature, locals, body } = implementation;
        let mut frame = Frame::new(self.names_of(signature, id), self.labels(body)?);
        for local in locals {
            let var = b.declare(self.variable(local, Scope::Local)?);
            if frame.names.locals.insert(local.name.text, var).is_some() {
                return Err(self.error(
                    format!("{} is declared twice", quote(local.name.text)),
                    local.name.span,
                ));
            }
        }
        frame.exit = (!procedure.ensures.is_empty()).then(|| Label::new("exit"));

        let rest = b.block(|b| {
            self.checked(b, &procedure.requires, Claim::Precondition, contract);
            self.block(b, body, &mut frame);
            frame.exit.iter().for_each(|exit| b.label(exit));
            self.checked(b, &procedure.ensures, Claim::Postcondition, contract);
        });
        b.span = None;
        frame.child_id.iter().for_each(|var| b.clear(var));
        save_olds(b, contract);
        save_olds(b, &frame.names);
        b.keep_all(rest);

        let havoc = |Variable { name, .. }: &Variable| Stmt {
            kind: StmtKind::Havoc(frame.names.locals[name.text].clone(), None),
            span: Some(name.span),
        };
        Ok(signature.results.iter().chain(locals).map(havoc).collect())
    }

    fn labels(&mut self, body: &'a [ast::Stmt<'a>]) -> Fallible<FxHashMap<&'a str, Label>> {
        let (mut labels, mut result) = (FxHashMap::default(), Ok(()));
        ast::walk(body, &mut |stmt| {
            if let ast::StmtKind::Label(name) = stmt.kind
                && labels.insert(name.text, Label::new(name.text)).is_some()
            {
                result = Err(self
                    .error(format!("the label {} is placed twice", quote(name.text)), name.span));
            }
        });
        result.map(|()| labels)
    }

    /// Each clause is a step of its own.
    pub(super) fn checked(
        &mut self,
        b: &mut Builder,
        clauses: &'a [Clause<'a>],
        claim: Claim,
        names: &mut Names<'a>,
    ) {
        for clause in clauses {
            let step = b.block(|b| self.clauses(b, [clause].into_iter(), Some(claim), names));
            b.span = Some(clause.span);
            self.one_step(b, step);
        }
    }

    /// Free clauses are assumed, and so are all without a `claim`.
    fn clauses(
        &mut self,
        b: &mut Builder,
        clauses: impl Iterator<Item = &'a Clause<'a>>,
        claim: Option<Claim>,
        names: &mut Names<'a>,
    ) {
        for clause in clauses {
            b.span = Some(clause.span);
            match (self.condition(&clause.claim, names), claim.filter(|_| !clause.is_free)) {
                (Ok(cond), Some(claim)) => b.assert(cond, claim),
                (Ok(cond), None) => b.assume(cond),
                (Err(_), _) => {}
            }
        }
    }
}

fn save_olds(b: &mut Builder, names: &Names) {
    for (global, copy) in &names.olds {
        b.declare(copy.clone());
        b.assign(copy, global);
    }
}

/// Only the set-up may `Havoc` a shared variable.
pub fn havoc(b: &mut Builder, var: &Var) {
    if var.scope() == Scope::Global {
        let value = b.choose(var.name(), var.ty().clone());
        b.assign(var, &value);
    } else {
        b.havoc(var);
    }
}
