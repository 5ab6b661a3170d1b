//! Has each block count the variables that point to it. The counts are right wherever a task may stand still.

use std::collections::{BTreeMap, BTreeSet};

use seqc_ir::fold::ite;
use seqc_ir::{BinOp, Builder, Expr, Origin, Proc, ProcId, Program, Scope, Stmt, StmtKind, Var};

use super::Books;
use super::deaths::{Deaths, Vars, written_by};
use crate::Storage;
use crate::emit::dispatch::of_instance;
use crate::leaks::LeakEvent;
use crate::placeholder::Effect;
use crate::unwritten::{is_written, ones};

/// The bit of a count that stands for a pointer which is kept for good.
const KEPT: i128 = 1 << 15;

pub fn count_references(books: &Books, program: &mut Program) {
    let roots: BTreeSet<ProcId> = program.posted();
    let params: Vec<Vec<Var>> = program.procs.iter().map(|proc| proc.params.clone()).collect();
    let globals: Vars =
        program.globals.iter().filter(|var| books.may_refer(var)).cloned().collect();
    for id in program.proc_ids() {
        let (is_posted, is_main) = (roots.contains(&id), id == program.main);
        if program.setup != Some(id) {
            let (proc, ends_task) = (&mut program[id], is_posted || is_main);
            let mirrors = mirrors(books, proc);
            let mirrored = mirrors.iter().map(|(var, it)| (it.clone(), var.clone())).collect();
            Counter {
                books,
                params: &params,
                globals: &globals,
                mirrors,
                mirrored,
                is_posted,
                ends_task,
            }
            .proc(proc);
        }
    }
}

/// A new local for each that has to be counted, which holds the value that is.
fn mirrors(books: &Books, proc: &mut Proc) -> BTreeMap<Var, Var> {
    let (temporaries, named): (Vars, Vars) =
        proc.vars().filter(|var| books.may_refer(var)).cloned().partition(is_temporary);
    let mut deaths =
        Deaths::new(&books.plan.facts.memory.placeholders, &temporaries, &proc.results);
    deaths.walk(&mut proc.body, &proc.params, None);
    let mirror =
        |var: &Var| (var.clone(), Var::local(format!("{}.counted", var.name()), var.ty().clone()));
    named.iter().chain(&deaths.waiting).map(mirror).collect()
}

fn is_temporary(var: &Var) -> bool {
    var.origin() == Origin::Generated
}

struct Counter<'a> {
    books: &'a Books<'a>,
    /// Of each procedure.
    params: &'a [Vec<Var>],
    /// Those that have to be counted.
    globals: &'a Vars,
    mirrors: BTreeMap<Var, Var>,
    /// The inverse of `mirrors`.
    mirrored: BTreeMap<Var, Var>,
    is_posted: bool,
    ends_task: bool,
}

impl Counter<'_> {
    fn proc(&self, proc: &mut Proc) {
        let temporaries = self.mirrors.keys().filter(|var| is_temporary(var)).cloned().collect();
        let mut deaths =
            Deaths::new(&self.books.plan.facts.memory.placeholders, &temporaries, &proc.results);
        // A death is only marked here, and counted along with all other statements.
        let mark = |b: &mut Builder, var: &Var| b.clear(&self.mirrors[var]);
        deaths.walk(&mut proc.body, &proc.params, Some(&mark));
        proc.rewrite(|b, stmt| self.stmt(b, stmt));

        proc.locals.extend(self.mirrors.values().cloned());
        let params = proc.params.clone();
        proc.rebuild(|b, body| {
            b.clear_all(self.mirrors.values());
            for param in &params {
                self.hold(b, param);
                if self.is_posted {
                    self.books.change(b, &written_or_zero(param.get()), param, BinOp::Sub);
                }
            }
            b.keep_all(body);
            self.leave(b);
        });
    }

    fn stmt(&self, b: &mut Builder, stmt: Stmt) {
        let (books, placeholders) = (self.books, &self.books.plan.facts.memory.placeholders);
        let written = written_by(placeholders, &stmt).to_vec();
        match (placeholders.effect(&stmt), &stmt.kind) {
            (Some((Effect::Leak(event), operands)), _) => return self.event(b, *event, operands),
            (Some((Effect::Allocate(object, _), _)), _) => {
                let is_made = books.blocks.get(object).and_then(|block| block.is_made.as_ref());
                b.keep(stmt);
                is_made.into_iter().for_each(|is_made| b.assign(is_made, true));
            }
            (_, StmtKind::Assign(place, _)) if let Some(var) = self.mirrored.get(&place.var) => {
                return self.let_go(b, var);
            }
            (_, StmtKind::Assign(place, value)) if self.globals.contains(&place.var) => {
                // The value may fail, and then the task may stand before it.
                let (var, value) = (&place.var, b.save("value", value));
                books.change(b, &written_or_zero(value.get()), var, BinOp::Add);
                books.change(b, &written_or_zero(var.get()), var, BinOp::Sub);
                b.assign(var, &value);
            }
            // The poster counts the arguments until the new task does.
            (_, StmtKind::Post { proc, args, .. }) => {
                for (arg, param) in args.iter().zip(&self.params[proc.0]) {
                    books.change(b, &written_or_zero(arg.clone()), param, BinOp::Add);
                }
                b.keep(stmt);
            }
            (_, StmtKind::Return) => {
                self.leave(b);
                b.keep(stmt);
            }
            _ => b.keep(stmt),
        }
        written.iter().for_each(|var| self.hold(b, var));
    }

    fn event(&self, b: &mut Builder, event: LeakEvent, operands: &[Expr]) {
        let books = self.books;
        match event {
            LeakEvent::Check { .. } => b.call(books.check, Vec::new()),
            LeakEvent::Keep => {
                books.count(
                    b,
                    &operands[0],
                    &books.plan.facts.value(&operands[0]),
                    BinOp::BitOr,
                    KEPT,
                );
            }
            LeakEvent::LeaveMain => {
                self.mirrors
                    .keys()
                    .filter(|var| !is_temporary(var))
                    .for_each(|var| self.let_go(b, var));
                for (&id, left) in &books.left {
                    if books.plan.facts.memory.objects[id].is(Storage::Automatic) {
                        b.assign(left, ones(left.ty()));
                    }
                }
            }
        }
    }

    /// Counts the value that `var` has now, in place of the one before.
    fn hold(&self, b: &mut Builder, var: &Var) {
        let Some(mirror) = self.mirrors.get(var) else { return };
        self.books.change(b, &mirror.get(), var, BinOp::Sub);
        b.assign(mirror, written_or_zero(var.get()));
        self.books.change(b, &mirror.get(), var, BinOp::Add);
    }

    fn let_go(&self, b: &mut Builder, var: &Var) {
        self.books.change(b, &self.mirrors[var].get(), var, BinOp::Sub);
        b.clear(&self.mirrors[var]);
    }

    fn leave(&self, b: &mut Builder) {
        self.mirrors.keys().for_each(|var| self.let_go(b, var));
        if !self.ends_task {
            return;
        }
        let (plan, memory) = (self.books.plan, self.books.plan.facts.memory);
        for var in self.globals.iter().filter(|var| var.scope() == Scope::Task) {
            self.books.change(b, &written_or_zero(var.get()), var, BinOp::Sub);
        }
        for (&id, left) in &self.books.left {
            if memory.objects[id].is(Storage::ThreadLocal) {
                b.assign(of_instance(&plan[id], left, &memory.address(id)), true);
            }
        }
    }
}

impl Books<'_> {
    fn may_refer(&self, var: &Var) -> bool {
        let (facts, holdings) = (&self.plan.facts, &self.plan.holdings);
        (holdings.has_frames || var.scope() == Scope::Global)
            && var.ty().width() >= facts.memory.pointer_bits.into()
            && holdings.blocks_in(&facts.held_by(var)).next().is_some()
    }

    /// Adds or subtracts one for `word`, which is a value of `var`.
    fn change(&self, b: &mut Builder, word: &Expr, var: &Var, op: BinOp) {
        if self.may_refer(var) {
            self.count(b, word, &self.plan.facts.held_by(var), op, 1);
        }
    }
}

/// What was never written points nowhere, and no search should have to choose it.
fn written_or_zero(word: Expr) -> Expr {
    ite(&is_written(&word), word.clone(), Expr::zero(word.ty()))
}
