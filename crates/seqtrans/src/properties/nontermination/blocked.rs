//! The table of tasks that claim to be blocked throughout the lasso.

use indexmap::{IndexMap, IndexSet};
use seqc_ir::{Builder, Expr, ExprKind, Loop, LoopBound, Program, StmtKind, Type, Var, VarSet};

use crate::analysis::{is_shared, mentions};
use crate::edit::extend_setup;
use crate::lower::extension::count_up;
use crate::lower::waits::{Lowering, Wait};

/// Has a part for each condition that the lasso can change.
pub struct Blocked(IndexMap<Expr, Waiters>);

/// The tasks that wait for one condition.
struct Waiters {
    count: Var,
    /// For each operand that differs between tasks, the value that each waiter has.
    columns: IndexMap<Expr, Var>,
}

/// The locals, the task's variables and `self` in `cond`.
fn own_operands(cond: &Expr) -> IndexSet<Expr> {
    let mut operands = IndexSet::new();
    cond.visit(&mut |part| match part.kind() {
        ExprKind::Var(var) if is_shared(var) => {}
        ExprKind::Var(_) | ExprKind::SelfTask => _ = operands.insert(part.clone()),
        ExprKind::Forall(bound, _) => operands.retain(|it| bound.iter().all(|v| *it != v.get())),
        _ => {}
    });
    operands
}

impl Blocked {
    pub fn install(program: &mut Program, lowering: &Lowering, changing: &VarSet) -> Blocked {
        let (waits, tasks, mut table) = (lowering.waits(program), lowering.tasks, IndexMap::new());
        for wait in waits.iter().filter(|wait| mentions(&wait.ready, changing)) {
            table.entry(wait.ready.clone()).or_insert_with(|| {
                let column = |operand: Expr| {
                    let ty = Type::map(tasks.clone(), operand.ty().clone());
                    (operand, program.add_global("blocked_with", ty))
                };
                let columns = own_operands(&wait.ready).into_iter().map(column).collect();
                Waiters { columns, count: program.add_global("blocked", tasks.clone()) }
            });
        }
        let vars = table.values().flat_map(|it| it.columns.values().chain([&it.count]));
        extend_setup(program, |b| b.clear_all(vars));
        Blocked(table)
    }

    pub fn enter(&self, b: &mut Builder, wait: &Wait) {
        if let Some(Waiters { count, columns }) = self.0.get(&wait.ready) {
            columns.iter().for_each(|(operand, column)| b.assign(column.at(count), operand));
            count_up(b, count);
        }
    }

    /// Assumes that none of the tasks can go on.
    pub fn assume_all(&self, b: &mut Builder) {
        for (ready, Waiters { count, columns }) in &self.0 {
            let row = b.save("row", Expr::zero(count.ty()));
            let of_row = ready.substitute(&mut |part| Some(columns.get(part)?.get().at(&row)));
            let body = b.block(|b| {
                b.when(row.get().below(count), |b| b.assume(!of_row));
                b.increment(&row);
            });
            // One task runs, so it is not among them.
            let most = count.ty().range().map_or(0, |numbers| *numbers.end() as u32 - 1);
            let rows = if columns.is_empty() { most.min(1) } else { most };
            let cond = row.get().below(Expr::constant(rows, row.ty()));
            let repeat = Loop { head: vec![], cond, body, bound: LoopBound::Proven(rows) };
            b.push(StmtKind::Loop(Box::new(repeat)));
        }
    }
}
