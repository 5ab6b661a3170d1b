//! Procedures and their contracts.

use std::mem;

use rustc_hash::FxHashMap;
use seqc_ir::{Builder, Claim, Label, Origin, Proc, ProcId, Scope, Stmt, StmtKind, Var};

use super::Lowerer;
use super::expr::Names;
use super::stmt::{Frame, portable_attributes};
use crate::boogie::ast::{self, Clause, Implementation, Procedure, Signature, Variable};
use crate::errors::{Fallible, unknown};
use crate::{Name, prepend_live_havocs, structure_jumps};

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
        let mut agreed = |noun, theirs: &'a [Variable], own: &'a [Variable]| {
            self.expect_count(signature.name, noun, theirs.len(), own.len())?;
            let each = theirs.iter().zip(own).map(|(theirs, own)| {
                let expected = self.variable(theirs, Scope::Local)?;
                let var = self.variable(own, Scope::Local)?;
                self.expect(var.ty(), expected.ty(), own.name.span).map(|()| var)
            });
            each.collect::<Fallible<Vec<Var>>>()
        };
        let params = agreed("parameter", &declared.params, &signature.params)?;
        let results = agreed("result", &declared.results, &signature.results)?;
        let (origin, span) = (Origin::Source, signature.name.span);
        self.theory.attributes.insert(span, portable_attributes(&declared.attributes));
        let empty = Proc::generated(name.text, params, |_| {});
        let id = self.program.add_proc(Proc { origin, span: Some(span), results, ..empty });
        self.procs.insert(name.text, id);
        Ok(id)
    }

    pub(super) fn procedure(&mut self, name: Name<'a>) -> Fallible<&'a Procedure<'a>> {
        let procedures = &self.index.procedures;
        let missing = || self.errors.report(unknown("procedure", name, procedures.keys().copied()));
        procedures.get(name.text).copied().ok_or_else(missing)
    }

    pub(super) fn define(&mut self, name: &str, id: ProcId) -> Fallible<()> {
        let (procedure, mut b) = (self.index.procedures[name], Builder::default());
        self.names = self.names_of(&procedure.signature, id);
        let havocs = match self.index.implementations.get(name) {
            Some(code) => self.implemented(&mut b, code, id)?,
            None => self.specified(&mut b, procedure, id).map(|()| Vec::new())?,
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
    fn specified(&mut self, b: &mut Builder, decl: &'a Procedure, id: ProcId) -> Fallible<()> {
        let (mut lowered, span) = (Ok(()), decl.signature.name.span);
        let step = b.block(|b| {
            let checked = decl.requires.iter().filter(|clause| !clause.is_free);
            let rest = b.block(|b| {
                checked.for_each(|clause| self.clause(b, clause, Some(Claim::Precondition)));
                b.span = Some(span);
                for &name in &decl.modifies {
                    lowered = lowered.and(self.var(name).map(|var| havoc(b, &var)));
                }
                self.program[id].results.iter().for_each(|result| b.havoc(result));
                decl.ensures.iter().for_each(|clause| self.clause(b, clause, None));
            });
            save_olds(b, &self.names);
            b.keep_all(rest);
        });
        b.span = Some(span);
        self.one_step(b, step);
        lowered
    }

    /// Returns a `Havoc` for each local and result. The contract has names of its own, which are in scope.
    fn implemented(
        &mut self,
        b: &mut Builder,
        code: &'a Implementation<'a>,
        id: ProcId,
    ) -> Fallible<Vec<Stmt>> {
        let Implementation { signature, locals, body } = code;
        let procedure = self.index.procedures[signature.name.text];
        let mut own = self.names_of(signature, id);
        self.frame = Frame::default();
        self.frame.labels = self.labels(body)?;
        for local @ Variable { name, .. } in locals {
            let var = b.declare(self.variable(local, Scope::Local)?);
            let is_new = own.locals.insert(name.text, var).is_none();
            self.require(is_new, format_args!("{name} is declared twice"), name.span)?;
        }
        self.frame.exit = (!procedure.ensures.is_empty()).then(|| Label::new("exit"));

        let rest = b.block(|b| {
            self.checked(b, &procedure.requires, Claim::Precondition);
            mem::swap(&mut self.names, &mut own);
            self.block(b, body);
            mem::swap(&mut self.names, &mut own);
            self.frame.exit.iter().for_each(|exit| b.label(exit));
            self.checked(b, &procedure.ensures, Claim::Postcondition);
        });
        b.span = None;
        self.frame.child_id.iter().for_each(|var| b.clear(var));
        save_olds(b, &self.names);
        save_olds(b, &own);
        b.keep_all(rest);

        let havoc = |Variable { name, .. }: &Variable| Stmt {
            kind: StmtKind::Havoc(own.locals[name.text].clone(), None),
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
                result = Err(self.error(format!("the label {name} is placed twice"), name.span));
            }
        });
        result.map(|()| labels)
    }

    /// Each clause is a step of its own.
    pub(super) fn checked(&mut self, b: &mut Builder, clauses: &'a [Clause<'a>], claim: Claim) {
        for clause in clauses {
            let step = b.block(|b| self.clause(b, clause, Some(claim)));
            b.span = Some(clause.span);
            self.one_step(b, step);
        }
    }

    /// A free clause is assumed, and so is any without a `claim`.
    fn clause(&mut self, b: &mut Builder, clause: &'a Clause<'a>, claim: Option<Claim>) {
        b.span = Some(clause.span);
        match (self.condition(&clause.claim), claim.filter(|_| !clause.is_free)) {
            (Ok(cond), Some(claim)) => b.assert(cond, claim),
            (Ok(cond), None) => b.assume(cond),
            (Err(_), _) => {}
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
