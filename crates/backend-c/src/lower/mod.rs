//! Rewrites a procedure into the part of the IR that C can say directly.
//!
//! In the result:
//! - No variable is [split](crate::layout::Layout::Split).
//! - A table is only read or written at a cell, or, as a whole variable, havocked, copied, filled with one
//!   scalar or compared with another.
//! - Parameters are C values, and there is at most one result, also a C value.
//! - No operand of `int` arithmetic holds more of it, since the macros for it repeat their arguments.
//! - Every fixed-width division and shift is defined in C.

mod expr;
mod maps;

use rustc_hash::FxHashMap;
use seqc_ir::{
    Block, Builder, Diagnostic, Expr, ExprKind, Origin, Place, Proc, ProcId, Program, Scope, Stmt,
    StmtKind, Type, Var,
};

use crate::fills::MixedFills;
use crate::layout::{Scalar, is_split, is_table, is_value};

/// A lowered procedure. Its locals are those that it mentions.
pub struct Function {
    pub params: Vec<Var>,
    pub result: Option<Var>,
    pub body: Block,
}

/// What the procedures of one program share while they are lowered.
pub struct Lowering<'a> {
    program: &'a Program,
    fills: &'a MixedFills,
    int: Scalar,
    /// The variables that stand for each split one, by ascending key.
    rows: FxHashMap<Var, Vec<Var>>,
    /// The global that carries each parameter or result that C cannot pass.
    carriers: FxHashMap<Var, Var>,
    error: Option<Diagnostic>,
}

impl<'a> Lowering<'a> {
    pub fn new(program: &'a Program, fills: &'a MixedFills, int_bits: u8) -> Self {
        let (rows, carriers) = Default::default();
        let int = Scalar::of(&Type::Int, int_bits);
        Lowering { program, fills, int, rows, carriers, error: None }
    }

    pub fn function(&mut self, proc: &Proc) -> Result<Function, Diagnostic> {
        let mut b = Builder::default();
        let (params, carried): (Vec<Var>, _) =
            proc.params.iter().cloned().partition(|param| is_value(param.ty()));
        for param in &carried {
            let carrier = self.carrier(proc, param);
            self.copy(&mut b, &param.into(), &carrier.get());
        }
        self.block(&mut b, proc, &proc.body);
        if !matches!(proc.body.last(), Some(Stmt { kind: StmtKind::Return, .. })) {
            b.span = None;
            self.hand_over_results(&mut b, proc);
            if returned(proc).is_some() {
                b.leave();
            }
        }
        let function = Function { params, result: returned(proc).cloned(), body: b.finish().0 };
        // A scheme's own statements have no span, but its procedures may.
        self.error.take().map_or(Ok(function), |error| {
            Err(if error.labels.is_empty() { error.at(proc.span) } else { error })
        })
    }

    /// Notes the first thing that cannot be said in C. What is lowered after that is never printed.
    fn refuse(&mut self, b: &Builder, message: impl Into<String>) {
        let help = "Boogie can: use `--emit boogie` or `--verifier boogie`";
        self.error.get_or_insert_with(|| Diagnostic::error(message).at(b.span).help(help));
    }

    fn block(&mut self, b: &mut Builder, proc: &Proc, block: &[Stmt]) {
        for stmt in block {
            b.span = stmt.span;
            self.stmt(b, proc, &stmt.kind);
        }
    }

    fn stmt(&mut self, b: &mut Builder, proc: &Proc, kind: &StmtKind) {
        use StmtKind::*;
        let lowered = match kind {
            Assign(place, value) => return self.assign(b, place, value),
            Havoc(var, None) => return self.havoc(b, var),
            Call { proc, args, results } => return self.call(b, *proc, args, results),
            Assume(cond) => Assume(self.expr(b, cond)),
            Assert(cond, claim) => Assert(self.expr(b, cond), *claim),
            Record(tag, value) => Record(*tag, self.expr(b, value)),
            If(cond, then, otherwise) => If(
                self.expr(b, cond),
                b.block(|b| self.block(b, proc, then)),
                b.block(|b| self.block(b, proc, otherwise)),
            ),
            Loop(repeat) => {
                let mut head = b.block(|b| self.block(b, proc, &repeat.head));
                let (prepare, cond) = self.expr_with_prefix(b, &repeat.cond);
                head.extend(prepare);
                let body = b.block(|b| self.block(b, proc, &repeat.body));
                Loop(Box::new(seqc_ir::Loop { head, cond, body, bound: repeat.bound }))
            }
            Return => {
                self.hand_over_results(b, proc);
                Return
            }
            other => other.clone(),
        };
        b.push(lowered);
    }

    fn assign(&mut self, b: &mut Builder, place: &Place, value: &Expr) {
        if let ExprKind::Store(map, key, cell) = value.kind()
            && *map == place.get()
        {
            return self.assign(b, &place.clone().at(key), cell);
        }
        let var = place.var.clone();
        if is_value(var.ty()) || is_table(var.ty()) && value.ty().is_scalar() {
            let keys = place.keys.iter().map(|key| self.expr(b, key)).collect();
            let value = self.expr(b, value);
            b.assign(Place { var, keys }, value);
        } else {
            let keys = place.keys.iter().map(|key| self.atom(b, key)).collect();
            let value = self.settle(b, value);
            self.copy(b, &Place { var, keys }, &value);
        }
    }

    fn havoc(&mut self, b: &mut Builder, var: &Var) {
        if is_split(var.ty()) {
            self.rows(var).to_vec().iter().for_each(|row| self.havoc(b, row));
        } else {
            b.havoc(var);
        }
    }

    fn call(&mut self, b: &mut Builder, id: ProcId, args: &[Expr], results: &[Var]) {
        let callee = &self.program[id];
        let mut passed = Vec::new();
        for (param, arg) in callee.params.iter().zip(args) {
            if is_value(param.ty()) {
                passed.push(self.expr(b, arg));
            } else {
                let carrier = self.carrier(callee, param);
                self.assign(b, &Place::from(&carrier), arg);
            }
        }
        if returned(callee).is_some() {
            return b.push(StmtKind::Call { proc: id, args: passed, results: results.to_vec() });
        }
        b.call(id, passed);
        for (result, target) in callee.results.iter().zip(results) {
            let carrier = self.carrier(callee, result);
            self.copy(b, &target.into(), &carrier.get());
        }
    }

    fn hand_over_results(&mut self, b: &mut Builder, proc: &Proc) {
        for result in proc.results.iter().filter(|_| returned(proc).is_none()) {
            let carrier = self.carrier(proc, result);
            self.copy(b, &Place::from(&carrier), &result.get());
        }
    }

    /// A carrier is read right after it is written, so one serves every depth of recursion.
    fn carrier(&mut self, proc: &Proc, var: &Var) -> Var {
        let declare = || {
            let name = format!("{}_{}", proc.name, var.name());
            Var::new(name, var.ty().clone(), Scope::Global, Origin::Generated)
        };
        self.carriers.entry(var.clone()).or_insert_with(declare).clone()
    }
}

/// The result that a procedure gives by C's `return`. If there is none, all go through carriers.
fn returned(proc: &Proc) -> Option<&Var> {
    proc.results.first().filter(|result| proc.results.len() == 1 && is_value(result.ty()))
}
