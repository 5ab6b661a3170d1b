//! Makes the program choose a counterexample to each universal claim: a comparison of maps, or a quantifier in an
//! assertion.
//!
//! A claim `all` becomes its instance `one` at arbitrary values, after `assume !one || all`. So when it is
//! false, the trace holds the values that show it, and a replay can confirm that.

use seqc_ir::{BinOp, Builder, Expr, ExprKind, Origin, Program, Scope, StmtKind, Var};

pub fn choose_witnesses(program: &mut Program) {
    program.rewrite(|b, stmt| {
        if !stmt.exprs().any(|expr| expr.any(&Expr::is_universal)) {
            return b.keep(stmt);
        }
        b.keep_after(stmt, |b, stmt| {
            stmt.map_exprs(|expr| compare_at_one_key(b, expr));
            if let StmtKind::Assert(all, _) = &mut stmt.kind {
                let one = instantiate(b, all);
                if one != *all {
                    b.assume((!one.clone()).or(&*all));
                    *all = one;
                }
            }
        });
    });
}

fn compare_at_one_key(b: &mut Builder, expr: &Expr) -> Expr {
    let expr = expr.map_operands(|operand| compare_at_one_key(b, operand));
    let (op, left, right) = match expr.kind() {
        ExprKind::Binary(op, left, right) if !left.ty().is_scalar() => (*op, left, right),
        _ => return expr,
    };
    let (mut left_cell, mut right_cell) = (left.clone(), right.clone());
    while let Some((key, _)) = left_cell.ty().as_map() {
        let key = b.choose("key", key.clone());
        (left_cell, right_cell) = (left_cell.at(&key), right_cell.at(&key));
    }
    b.assume(left_cell.binary(BinOp::Ne, &right_cell).or(left.equals(right)));
    left_cell.binary(op, right_cell)
}

/// `claim` with the quantifiers that it needs to be true replaced by an arbitrary instance.
fn instantiate(b: &mut Builder, claim: &Expr) -> Expr {
    match claim.kind() {
        ExprKind::Binary(BinOp::And | BinOp::Or, ..) => claim.map_operands(|e| instantiate(b, e)),
        ExprKind::Binary(BinOp::Implies, premise, conclusion) => {
            premise.binary(BinOp::Implies, instantiate(b, conclusion))
        }
        ExprKind::Forall(bound, body) => {
            let instance = bound.iter().fold(body.clone(), |body, var| {
                let ty = var.ty().clone();
                let witness = b.declare(Var::new(var.name(), ty, Scope::Local, Origin::Source));
                b.havoc(&witness);
                body.substitute(&mut |part| (part.as_var() == Some(var)).then(|| witness.get()))
            });
            instantiate(b, &instance)
        }
        _ => claim.clone(),
    }
}
