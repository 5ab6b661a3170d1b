//! Gives variables a shadow: a variable of the same type, whose bits are set where theirs are unwritten.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::fold::{self, Level};
use seqc_ir::{
    BinOp, Builder, Claim, Expr, ExprKind, Origin, Place, ProcId, Program, Property, Stmt,
    StmtKind, Type, UnOp, Var,
};

use super::flows::{carries, relevant};
use super::subject;
use crate::plan::Plan;
use crate::{ObjectId, Storage};

/// Replaces each [`is_written`](super::is_written). The leak check asks too.
pub fn answer_questions(plan: &Plan, program: &mut Program) {
    let (memory, layout) = (plan.facts.memory, &plan.layout);
    let unwritten = &memory.unwritten;
    if !unwritten.is_checked && plan.holdings.blocks.is_empty() {
        return;
    }
    // Any other arbitrary object stands for what the program's environment wrote.
    let is_blank = |id: &ObjectId| {
        let object = &memory.objects[*id];
        object.is(Storage::Automatic) || object.starts_arbitrary() && memory.blocks.contains(id)
    };
    let regions = memory.ids().filter(is_blank).flat_map(|id| layout.regions_of(id, true));
    let cells = regions.filter_map(|region| layout.regions[region].var.as_ref());
    let sources = unwritten.locals.iter().chain(cells).cloned().collect();
    let with_shadow = |var: Var| {
        let name = format!("{}.unwritten", var.name());
        let shadow = Var::new(name, var.ty().clone(), var.scope(), Origin::Generated);
        (var, shadow)
    };
    let pass = Shadows {
        shadows: relevant(program, &sources).into_iter().map(with_shadow).collect(),
        signatures: program
            .procs
            .iter()
            .map(|it| (it.params.clone(), it.results.clone()))
            .collect(),
        sources,
        is_checked: unwritten.is_checked,
    };
    pass.declare_beside(&mut program.globals);
    for proc in &mut program.procs {
        for vars in [&mut proc.params, &mut proc.results, &mut proc.locals] {
            pass.declare_beside(vars);
        }
    }
    program.rewrite(|b, stmt| pass.stmt(b, stmt));
}

struct Shadows {
    shadows: FxHashMap<Var, Var>,
    /// The parameters and results of each procedure, without their shadows.
    signatures: Vec<(Vec<Var>, Vec<Var>)>,
    /// The variables that a `Havoc` leaves unwritten.
    sources: FxHashSet<Var>,
    is_checked: bool,
}

impl Shadows {
    fn declare_beside(&self, vars: &mut Vec<Var>) {
        vars.extend(Vec::from_iter(vars.iter().filter_map(|var| self.shadows.get(var)).cloned()));
    }

    fn stmt(&self, b: &mut Builder, mut stmt: Stmt) {
        stmt.map_exprs(|expr| self.answered(expr));
        match &mut stmt.kind {
            StmtKind::Assign(place, value) => self.write(b, StmtKind::Assign, place, value),
            StmtKind::Store(place, value) => self.write(b, StmtKind::Store, place, value),
            StmtKind::Havoc(var, _) => {
                let is_source = self.sources.contains(var);
                // A trace has no step for it.
                b.span = None;
                if let Some(shadow) = self.shadows.get(var) {
                    b.assign(shadow, if is_source { ones(var.ty()) } else { Expr::zero(var.ty()) });
                }
                // No execution gets past a use, so the value does not matter, and need not be searched for.
                if is_source && self.is_checked {
                    return b.clear(var);
                }
            }
            StmtKind::Post { proc, args, .. } => self.pass_arguments(*proc, args),
            StmtKind::Call { proc, args, results } => {
                self.pass_arguments(*proc, args);
                let written = self.receive_results(b, *proc, results);
                b.keep(stmt);
                return b.clear_all(written);
            }
            StmtKind::Assert(cond, Claim::Keeps(Property::Uninitialized))
                if cond.as_bool() == Some(true) =>
            {
                return;
            }
            _ => {}
        }
        b.keep(stmt);
    }

    fn write(
        &self,
        b: &mut Builder,
        kind: fn(Place, Expr) -> StmtKind,
        place: &Place,
        value: &Expr,
    ) {
        if let Some(shadow) = self.shadows.get(&place.var) {
            b.push(kind(
                Place { var: shadow.clone(), keys: place.keys.clone() },
                self.shadow(value),
            ));
        }
    }

    fn pass_arguments(&self, proc: ProcId, args: &mut Vec<Expr>) {
        let passed = args.iter().zip(&self.signatures[proc.0].0);
        let shadowed = passed.filter(|(_, param)| self.shadows.contains_key(param));
        args.extend(Vec::from_iter(shadowed.map(|(arg, _)| self.shadow(arg))));
    }

    /// Gives the shadows of those of `results` that the procedure always writes.
    fn receive_results(&self, b: &mut Builder, proc: ProcId, results: &mut Vec<Var>) -> Vec<&Var> {
        let mut written = Vec::new();
        for (result, given) in results.clone().iter().zip(&self.signatures[proc.0].1) {
            match (self.shadows.get(result), self.shadows.contains_key(given)) {
                (Some(shadow), true) => results.push(shadow.clone()),
                (None, true) => results.push(b.local("unused", result.ty().clone())),
                (shadow, false) => written.extend(shadow),
            }
        }
        written
    }

    fn answered(&self, expr: &Expr) -> Expr {
        if let Some(value) = subject(expr) {
            return fold::not(is_nonzero(&self.shadow(value)));
        }
        let answered = expr.map_operands(|operand| self.answered(operand));
        match answered.kind() {
            ExprKind::Binary(BinOp::Implies, _, holds) if holds.as_bool() == Some(true) => {
                holds.clone()
            }
            _ => answered,
        }
    }

    fn shadow(&self, expr: &Expr) -> Expr {
        self.unwritten_bits(expr).unwrap_or_else(|| Expr::zero(expr.ty()))
    }

    /// None if there are never any. What an operator uses has been checked, and so has none.
    fn unwritten_bits(&self, expr: &Expr) -> Option<Expr> {
        if let Some(var) = expr.as_var() {
            return self.shadows.get(var).map(Var::get);
        }
        let carried = |(at, operand)| carries(expr, at).then(|| self.unwritten_bits(operand))?;
        let bits: Vec<Option<Expr>> = expr.operands().enumerate().map(carried).collect();
        if bits.iter().all(Option::is_none) {
            return None;
        }
        let or_zero = |(bits, operand): (Option<Expr>, &Expr)| {
            bits.unwrap_or_else(|| Expr::zero(operand.ty()))
        };
        let bits: Vec<Expr> = bits.into_iter().zip(expr.operands()).map(or_zero).collect();
        let complement = |value: &Expr| fold::unary(UnOp::BitNot, value.clone());
        Some(match expr.kind() {
            ExprKind::Cast(_) => fold::cast(&bits[0], expr.ty()),
            ExprKind::Unary(..) => bits[0].clone(),
            ExprKind::Binary(BinOp::BitAnd, a, b) => unless_masked([a, b], &bits),
            ExprKind::Binary(BinOp::BitOr, a, b) => {
                unless_masked([&complement(a), &complement(b)], &bits)
            }
            ExprKind::Binary(BinOp::BitXor, ..) => either(&bits[0], &bits[1]),
            ExprKind::Binary(op @ (BinOp::Shl | BinOp::Shr), _, count) => {
                bits[0].binary(*op, count)
            }
            ExprKind::Binary(BinOp::Ne, ..) => is_nonzero(&bits[0]),
            ExprKind::Binary(BinOp::Or, cond, _) => (!cond.clone()).and(&bits[1]),
            ExprKind::Binary(_, cond, _) => cond.and(&bits[1]),
            ExprKind::Ite(..) if carries(expr, 0) => {
                bits[0].ite(fold::number(1, expr.ty()), &bits[1])
            }
            ExprKind::Ite(cond, ..) => {
                fold::simplify(cond.ite(&bits[1], &bits[2]), Level::Absorbing)
            }
            ExprKind::Select(_, key) => bits[0].at(key),
            ExprKind::Store(_, key, _) => bits[0].store(key, &bits[2]),
            ExprKind::Fill(_) => Expr::new(ExprKind::Fill(bits[0].clone()), expr.ty().clone()),
            _ => unreachable!("nothing else carries bits"),
        })
    }
}

/// The unwritten bits of `a & b`, given theirs: a written zero in one makes up for the other.
fn unless_masked([a, b]: [&Expr; 2], bits: &[Expr]) -> Expr {
    let survivors = |own: &Expr, other: &Expr, others_bits: &Expr| match own.as_const() {
        Some(0) => own.clone(),
        _ => fold::binary(BinOp::BitAnd, own, &either(other, others_bits)),
    };
    either(&survivors(&bits[0], b, &bits[1]), &survivors(&bits[1], a, &bits[0]))
}

fn either(a: &Expr, b: &Expr) -> Expr {
    fold::binary(BinOp::BitOr, a, b)
}

fn is_nonzero(bits: &Expr) -> Expr {
    if *bits.ty() == Type::Bool { bits.clone() } else { fold::truth(bits) }
}

/// All bits set, in every cell.
pub fn ones(ty: &Type) -> Expr {
    match ty.as_map() {
        Some((key, value)) => Expr::fill(key.clone(), ones(value)),
        None if *ty == Type::Bool => true.into(),
        None => fold::number(-1, ty),
    }
}
