//! Stores each fixed-width variable in as few bits as its values need.
//!
//! Most of a formula carries variables from one turn to the next, bit by bit.

use rustc_hash::FxHashMap;
use seqc_ir::{Expr, ExprKind, Program, Stmt, StmtKind, Type, Var};

use crate::analysis::range::Range;

/// `ranges` holds every value that is ever assigned.
pub fn narrow(program: &mut Program, ranges: &FxHashMap<Var, Range>) {
    let mut narrowed: FxHashMap<Var, Var> = FxHashMap::default();
    let locals = program.procs.iter().flat_map(|proc| &proc.locals);
    for var in program.globals.iter().chain(locals) {
        if let Some(ty) = ranges.get(var).and_then(|&range| narrower(var.ty(), range)) {
            narrowed.insert(var.clone(), var.like(ty, var.scope()));
        }
    }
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
            let narrow = (1..width).map(|width| Type::Bits { width, signed: range.low < 0 });
            narrow.into_iter().find(|ty| range.lies_in(Range::of(ty)))
        }
        _ => None,
    }
}

/// The variables that the statement makes arbitrary, and the maps that it uses as a whole.
fn needed_as_they_are(stmt: &Stmt, f: &mut impl FnMut(&Var)) {
    fn whole_maps(expr: &Expr, f: &mut impl FnMut(&Var)) {
        match expr.kind() {
            ExprKind::Select(map, key) if map.as_var().is_some() => whole_maps(key, f),
            ExprKind::Var(var) if !var.ty().is_scalar() => f(var),
            _ => expr.operands().for_each(|operand| whole_maps(operand, f)),
        }
    }
    stmt.exprs().for_each(|expr| whole_maps(expr, f));
    match &stmt.kind {
        StmtKind::Assign(_, value)
            if value.ty().is_scalar() || matches!(value.kind(), ExprKind::Fill(_)) => {}
        _ => stmt.written().iter().for_each(f),
    }
}

/// `expr`, reading from the narrow variables.
fn widened(expr: &Expr, narrowed: &FxHashMap<Var, Var>) -> Expr {
    expr.substitute(&mut |part| {
        let read = match part.kind() {
            ExprKind::Select(map, key) => {
                narrowed.get(map.as_var()?)?.get().at(widened(key, narrowed))
            }
            _ => narrowed.get(part.as_var()?)?.get(),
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
