//! Where unwritten bits can go, and which of those places anything asks about.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{BinOp, Expr, ExprKind, Program, Stmt, StmtKind, Type, UnOp, Var, checkpoint};

use super::subject;

/// Whether `expr` hands on the bits of its operand at `position`. If not, it uses them.
pub fn carries(expr: &Expr, position: usize) -> bool {
    use BinOp::*;
    match expr.kind() {
        ExprKind::Cast(_) | ExprKind::Fill(_) => true,
        ExprKind::Unary(op, _) => *op != UnOp::Neg,
        ExprKind::Binary(BitAnd | BitOr | BitXor, ..) => true,
        ExprKind::Binary(Shl | Shr, ..) | ExprKind::Select(..) => position == 0,
        ExprKind::Binary(And | Or | Implies, ..) => position == 1,
        ExprKind::Store(..) => position != 1,
        // These two are how a `_Bool` is copied.
        ExprKind::Binary(Ne, _, zero) => zero.as_const() == Some(0),
        ExprKind::Ite(_, a, b) => {
            position > 0 || (a.as_const(), b.as_const()) == (Some(1), Some(0))
        }
        _ => false,
    }
}

/// The variables whose bits `expr` may hand on.
pub fn origins(expr: &Expr) -> Vec<&Var> {
    let carried = expr.operands().enumerate().filter(|&(position, _)| carries(expr, position));
    let own = expr.as_var().filter(|var| *var.ty().cell() != Type::Task);
    own.into_iter().chain(carried.flat_map(|(_, operand)| origins(operand))).collect()
}

/// The variables that lie on a way from one of `sources` to a question, oldest first.
pub fn relevant(program: &Program, sources: &FxHashSet<Var>) -> Vec<Var> {
    let (mut copies, mut asked) = (Vec::new(), Vec::new());
    for stmt in program.stmts() {
        note_copies(program, stmt, &mut copies);
        stmt.exprs().for_each(|expr| note_questions(expr, &mut asked));
    }
    let is_source =
        |stmt: &&Stmt| matches!(&stmt.kind, StmtKind::Havoc(var, _) if sources.contains(var));
    let havocked = program.stmts().filter(is_source).flat_map(Stmt::written).collect();
    let tainted = closure(copies.iter().copied(), havocked);
    let needed = closure(copies.iter().map(|&(from, to)| (to, from)), asked);
    let mut relevant: Vec<Var> = tainted.intersection(&needed).map(|&var| var.clone()).collect();
    relevant.sort();
    relevant
}

fn note_copies<'a>(program: &'a Program, stmt: &'a Stmt, copies: &mut Vec<(&'a Var, &'a Var)>) {
    let mut copy =
        |value: &'a Expr, to| copies.extend(origins(value).into_iter().map(|from| (from, to)));
    match &stmt.kind {
        StmtKind::Assign(place, value) | StmtKind::Store(place, value) => copy(value, &place.var),
        StmtKind::Call { proc, args, .. } | StmtKind::Post { proc, args, .. } => {
            args.iter().zip(&program[*proc].params).for_each(|(arg, param)| copy(arg, param));
        }
        _ => {}
    }
    if let StmtKind::Call { proc, results, .. } = &stmt.kind {
        copies.extend(program[*proc].results.iter().zip(results));
    }
}

fn note_questions<'a>(expr: &'a Expr, asked: &mut Vec<&'a Var>) {
    match subject(expr) {
        Some(value) => asked.extend(origins(value)),
        None => expr.operands().for_each(|operand| note_questions(operand, asked)),
    }
}

fn closure<'a>(
    edges: impl Iterator<Item = (&'a Var, &'a Var)>,
    mut pending: Vec<&'a Var>,
) -> FxHashSet<&'a Var> {
    let mut successors: FxHashMap<&Var, Vec<&Var>> = FxHashMap::default();
    edges.for_each(|(from, to)| successors.entry(from).or_default().push(to));
    let mut reached = FxHashSet::default();
    while let Some(var) = pending.pop() {
        checkpoint();
        reached.insert(var);
        pending.extend(successors.remove(var).unwrap_or_default());
    }
    reached
}
