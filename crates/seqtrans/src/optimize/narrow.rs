//! Stores each fixed-width variable in as few bits as its values need.
//!
//! Most of a formula carries variables from one turn to the next, bit by bit.

use rustc_hash::FxHashMap;
use seqc_ir::{Expr, ExprKind, Program, Stmt, StmtKind, Type, Var};

use crate::analysis::range::Range;
use crate::analysis::visit_reads;

/// `ranges` holds every value that is ever assigned.
pub fn narrow(program: &mut Program, ranges: &FxHashMap<Var, Range>) {
    let locals = program.procs.iter().flat_map(|proc| &proc.locals);
    let narrow = |var: &Var| Some(var.like(narrower(var.ty(), *ranges.get(var)?)?, var.scope()));
    let vars = program.globals.iter().chain(locals);
    let mut narrowed: FxHashMap<Var, Var> =
        vars.filter_map(|var| Some((var.clone(), narrow(var)?))).collect();
    program.walk(&mut |stmt| needed_as_they_are(stmt, &mut |var| _ = narrowed.remove(var)));

    let redeclare = |var: &mut Var| *var = narrowed.get(var).unwrap_or(var).clone();
    program.globals.iter_mut().for_each(redeclare);
    program.procs.iter_mut().flat_map(|proc| &mut proc.locals).for_each(redeclare);
    program.walk_mut(&mut |stmt| {
        stmt.map_exprs(|expr| widened(expr, &narrowed));
        if let StmtKind::Assign(place, value) = &mut stmt.kind
            && let Some(var) = narrowed.get(&place.var)
        {
            place.var = var.clone();
            *value = converted(value, &place.ty());
        }
    });
}

fn narrower(ty: &Type, range: Range) -> Option<Type> {
    match *ty {
        Type::Map(ref key, ref value) if value.is_scalar() => {
            Some(Type::map((**key).clone(), narrower(value, range)?))
        }
        Type::Bits { width, .. } => {
            let mut narrow = (1..width).map(|width| Type::Bits { width, signed: range.low < 0 });
            narrow.find(|ty| range.lies_in(Range::of(ty)))
        }
        _ => None,
    }
}

/// The variables that the statement makes arbitrary, and the maps that it uses as a whole.
fn needed_as_they_are(stmt: &Stmt, f: &mut impl FnMut(&Var)) {
    visit_reads(stmt, &mut |var, key| {
        if key.is_none() && !var.ty().is_scalar() {
            f(var)
        }
    });
    match &stmt.kind {
        StmtKind::Assign(_, value)
            if value.ty().is_scalar() || matches!(value.kind(), ExprKind::Fill(_)) => {}
        _ => stmt.written().iter().for_each(f),
    }
}

/// `expr`, reading from the narrow variables.
fn widened(expr: &Expr, narrowed: &FxHashMap<Var, Var>) -> Expr {
    let narrow = |it: &Expr| Some(narrowed.get(it.as_var()?)?.get());
    expr.substitute(&mut |part| {
        let read = match part.kind() {
            ExprKind::Select(map, key) => narrow(map)?.at(widened(key, narrowed)),
            _ => narrow(part)?,
        };
        Some(converted(&read, part.ty()))
    })
}

/// For a value that `ty` can hold.
fn converted(value: &Expr, ty: &Type) -> Expr {
    match (value.kind(), ty.as_map()) {
        (ExprKind::Fill(cell), Some((key, to))) => Expr::fill(key.clone(), converted(cell, to)),
        (ExprKind::Const(value), _) => Expr::constant(ty.wrap(*value), ty),
        (ExprKind::Cast(inner), _) if inner.ty() == ty => inner.clone(),
        _ => Expr::new(ExprKind::Cast(value.clone()), ty.clone()),
    }
}
