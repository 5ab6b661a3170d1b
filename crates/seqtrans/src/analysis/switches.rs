//! Finds the switch points of an unrolled program at which a task ever has to stop.
//!
//! Two kinds can go without losing an execution at any number of rounds. If what follows a switch point, up to
//! the next, is invisible to other tasks and cannot be cut, the task may as well run it at once. If what precedes
//! it is invisible, the task may as well stop before that. Neither holds for delays, which count every stop.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Expr, ExprKind, Label, ProcId, Program, Stmt, StmtKind, Type, Var, walk};

use super::may_outgrow;

/// For each task in `order`, which is task order, and each of its switch points in order: whether it is needed.
pub fn needed_switches(program: &Program, order: &[ProcId]) -> Vec<Vec<bool>> {
    let conflicting = conflicting_statements(program, order);
    let is_conflicting = |stmt: &Stmt| conflicting.contains(&identity(stmt));
    let of_task = |&task: &ProcId| {
        let body = &program[task].body;
        let mut ahead = Flow::new(|stmt: &Stmt| is_conflicting(stmt) || may_cut(stmt));
        ahead.backward(body, false);
        let is_post = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Post { .. });
        let mut behind = Flow::new(|stmt: &Stmt| is_conflicting(stmt) || is_post(stmt));
        behind.forward(body, false, &mut ahead.switches);
        behind.switches
    };
    order.iter().map(of_task).collect()
}

/// Whether a statement that `matters` lies between a point and the nearest switch point on some path.
struct Flow<F> {
    matters: F,
    at_labels: FxHashMap<Label, bool>,
    /// The answer at each switch point, in the order of the walk.
    switches: Vec<bool>,
}

impl<F: Fn(&Stmt) -> bool> Flow<F> {
    fn new(matters: F) -> Flow<F> {
        Flow { matters, at_labels: FxHashMap::default(), switches: Vec::new() }
    }

    fn backward(&mut self, block: &[Stmt], after: bool) -> bool {
        block.iter().rfold(after, |after, stmt| match &stmt.kind {
            StmtKind::Yield => {
                self.switches.push(after);
                false
            }
            StmtKind::Label(label) => *self.at_labels.entry(label.clone()).or_insert(after),
            StmtKind::Goto(label) => self.at_labels[label],
            StmtKind::If(_, then, otherwise) => {
                self.backward(otherwise, after) | self.backward(then, after) | (self.matters)(stmt)
            }
            _ => after || (self.matters)(stmt),
        })
    }

    /// `remaining` says, last first, which switch points are left to consider.
    fn forward(&mut self, block: &[Stmt], before: bool, remaining: &mut Vec<bool>) -> bool {
        block.iter().fold(before, |before, stmt| match &stmt.kind {
            StmtKind::Yield => {
                let is_needed = remaining.pop() == Some(true) && before;
                self.switches.push(is_needed);
                before && !is_needed
            }
            StmtKind::Label(label) => before || self.at_labels.get(label) == Some(&true),
            StmtKind::Goto(label) => {
                *self.at_labels.entry(label.clone()).or_default() |= before;
                false
            }
            StmtKind::If(_, then, otherwise) => {
                let before = before || (self.matters)(stmt);
                self.forward(then, before, remaining) | self.forward(otherwise, before, remaining)
            }
            _ => before || (self.matters)(stmt),
        })
    }
}

fn may_cut(stmt: &Stmt) -> bool {
    let is_int_constant = |part: &Expr| *part.ty() == Type::Int && part.as_const().is_some();
    matches!(&stmt.kind, StmtKind::Assume(cond) if cond.as_bool() != Some(true))
        || matches!(stmt.kind, StmtKind::Havoc(_, Some(_)))
        || stmt.exprs().any(|expr| expr.any(&|part| may_outgrow(part) || is_int_constant(part)))
}

fn identity(stmt: &Stmt) -> *const Stmt {
    stmt
}

/// Who touches a global, and when. Tasks are positions in task order.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Touch {
    task: usize,
    /// The descendants that have yet to be posted, and so cannot run before this.
    unborn: Range<usize>,
    /// The first key, if it is a constant.
    key: Option<i128>,
}

impl Touch {
    fn may_meet(&self, other: &Touch) -> bool {
        self.task != other.task
            && !self.unborn.contains(&other.task)
            && !other.unborn.contains(&self.task)
            && self.key.zip(other.key).is_none_or(|(a, b)| a == b)
    }
}

/// The statements whose order with one of another task can matter.
fn conflicting_statements(program: &Program, order: &[ProcId]) -> FxHashSet<*const Stmt> {
    let mut family_size = vec![1; program.procs.len()];
    for &task in order.iter().rev() {
        family_size[task.0] +=
            program[task].posted().iter().map(|c| family_size[c.0]).sum::<usize>();
    }

    let mut all: Vec<(&Stmt, &Var, bool, Touch)> = Vec::new();
    for (task, &id) in order.iter().enumerate() {
        let mut unborn = task + 1..task + family_size[id.0];
        walk(&program[id].body, &mut |stmt| {
            touches(stmt, &mut |var, key, writes| {
                all.push((stmt, var, writes, Touch { task, unborn: unborn.clone(), key }));
            });
            if let StmtKind::Post { proc, .. } = stmt.kind {
                unborn.start += family_size[proc.0];
            }
        });
    }

    let mut by_kind: FxHashMap<(&Var, bool), IndexSet<&Touch>> = FxHashMap::default();
    for (_, var, writes, touch) in &all {
        by_kind.entry((var, *writes)).or_default().insert(touch);
    }
    let mut verdicts = FxHashMap::default();
    let conflicting = all.iter().filter(|(_, var, writes, touch)| {
        let meets = |others_write: bool| {
            by_kind
                .get(&(*var, others_write))
                .into_iter()
                .flatten()
                .any(|other| touch.may_meet(other))
        };
        *verdicts
            .entry((*var, *writes, touch))
            .or_insert_with(|| meets(true) || *writes && meets(false))
    });
    conflicting.map(|(stmt, ..)| identity(stmt)).collect()
}

/// Calls `f` with each global that the statement itself touches, the constant first key, and whether it writes.
fn touches<'a>(stmt: &'a Stmt, f: &mut impl FnMut(&'a Var, Option<i128>, bool)) {
    fn reads<'a>(
        expr: &'a Expr,
        key: Option<i128>,
        f: &mut impl FnMut(&'a Var, Option<i128>, bool),
    ) {
        match expr.kind() {
            ExprKind::Var(var) if var.is_global() => f(var, key, false),
            ExprKind::Select(map, key) => {
                reads(map, key.as_const(), f);
                reads(key, None, f);
            }
            _ => expr.operands().for_each(|operand| reads(operand, None, f)),
        }
    }
    stmt.exprs().for_each(|expr| reads(expr, None, f));
    let key = match &stmt.kind {
        StmtKind::Assign(place, _) => place.keys.first().and_then(Expr::as_const),
        _ => None,
    };
    stmt.written().iter().filter(|var| var.is_global()).for_each(|var| f(var, key, true));
}
