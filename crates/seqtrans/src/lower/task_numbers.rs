//! Replaces the type `task` by an index. The scheme decides which task gets which number.

use rustc_hash::FxHashMap;
use seqc_ir::{Expr, ExprKind, Program, Type, Var};

pub fn number_tasks(program: &mut Program, numbers: &Type) {
    let mut pass = Renumbering { numbers, vars: FxHashMap::default() };
    program.globals.iter_mut().for_each(|var| pass.var(var));
    for proc in &mut program.procs {
        let declared = proc.params.iter_mut().chain(&mut proc.results).chain(&mut proc.locals);
        declared.for_each(|var| pass.var(var));
    }
    let involves_tasks = |part: &Expr| match part.kind() {
        ExprKind::Forall(bound, _) => bound.iter().any(|var| *var.ty() == Type::Task),
        _ => part.ty().mentions(&Type::Task),
    };
    program.walk_mut(&mut |stmt| {
        stmt.written_mut().iter_mut().for_each(|var| pass.var(var));
        stmt.map_exprs(|it| if it.any(&involves_tasks) { pass.expr(it) } else { it.clone() });
    });
}

struct Renumbering<'a> {
    numbers: &'a Type,
    vars: FxHashMap<Var, Var>,
}

impl Renumbering<'_> {
    fn ty(&self, ty: &Type) -> Type {
        match ty {
            Type::Task => self.numbers.clone(),
            Type::Map(key, value) => Type::map(self.ty(key), self.ty(value)),
            _ => ty.clone(),
        }
    }

    fn var(&mut self, var: &mut Var) {
        if var.ty().mentions(&Type::Task) {
            let (ty, renumbered) = (self.ty(var.ty()), self.vars.entry(var.clone()));
            *var = renumbered.or_insert_with(|| var.like(ty, var.scope())).clone();
        }
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        let mut kind = expr.map_operands(|operand| self.expr(operand)).kind().clone();
        match &mut kind {
            ExprKind::Var(var) => self.var(var),
            ExprKind::Forall(bound, _) => bound.iter_mut().for_each(|var| self.var(var)),
            _ => {}
        }
        Expr::new(kind, self.ty(expr.ty()))
    }
}
