//! Has a task wait where an attempt would be in vain, so that a test-and-set reads as the taking of a lock.
//!
//! If from a switch point on, while some flag is set, a task changes nothing and comes to a dead end, it may as well stay there.

use rustc_hash::FxHashMap;
use seqc_ir::fold::evaluate;
use seqc_ir::{BinOp, Block, Expr, ExprKind, Program, Stmt, StmtKind, Type, Var, VarSet, preorder};

use crate::analysis::constants::Constants;
use crate::analysis::stored::Stored;
use crate::analysis::synchronization::zero_test;
use crate::analysis::{is_shared, visit_mentions};

/// How many statements of an attempt are followed, on all its paths together.
const MAX_STATEMENTS: usize = 40;

/// Gives whether it has added a wait.
pub fn wait_instead(program: &mut Program) -> bool {
    let mut pass =
        Pass { stored: Stored::of(program), set_values: FxHashMap::default(), has_changed: false };
    program.procs.iter_mut().for_each(|proc| pass.block(&mut proc.body, true));
    pass.has_changed
}

struct Pass {
    stored: Stored,
    /// For each variable that is a flag, its value other than zero.
    set_values: FxHashMap<Var, Option<i128>>,
    has_changed: bool,
}

impl Pass {
    fn block(&mut self, block: &mut Block, ends_task: bool) {
        block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|it| self.block(it, false));
        let waits = |(at, stmt): (usize, &Stmt)| {
            if stmt.is_switch_point() {
                self.waits(&block[at + 1..], ends_task)
            } else {
                Vec::new()
            }
        };
        let waits = Vec::from_iter(block.iter().enumerate().map(waits));
        let old = std::mem::take(block).into_iter().zip(waits);
        block.extend(old.flat_map(|(stmt, waits)| [stmt].into_iter().chain(waits)));
    }

    /// That for a shared flag comes last, right before the attempt.
    fn waits(&mut self, rest: &[Stmt], ends_task: bool) -> Vec<Stmt> {
        let (mut read, mut tries) = (VarSet::new(), false);
        for stmt in preorder(rest).take(MAX_STATEMENTS).take_while(|it| !it.is_switch_point()) {
            visit_mentions(stmt, |var, is_written| match is_written {
                true => tries |= is_shared(var),
                false => _ = read.insert(var.clone()),
            });
        }
        let is_in_vain = |flag: &Var| {
            self.set_value(flag).is_some_and(|value| {
                let mut known = Constants::default();
                known.set(flag, Some(value));
                Attempt { flags: &read, fuel: MAX_STATEMENTS, ends_task }
                    .is_in_vain(vec![rest], known)
            })
        };
        let mut flags = Vec::from_iter(read.iter().filter(|_| tries).cloned());
        flags.retain(is_in_vain);
        flags.sort_by_key(is_shared);
        self.has_changed |= !flags.is_empty();
        let is_clear = |it: Var| {
            if *it.ty() == Type::Bool { !it.get() } else { it.get().equals(Expr::zero(it.ty())) }
        };
        flags
            .into_iter()
            .map(|it| Stmt { kind: StmtKind::Assume(is_clear(it)), span: rest[0].span })
            .collect()
    }

    fn set_value(&mut self, var: &Var) -> Option<i128> {
        *self.set_values.entry(var.clone()).or_insert_with(|| match var.ty() {
            Type::Bool => Some(1),
            ty if ty.is_scalar() && is_shared(var) => {
                self.stored.values(var).filter(|it| it.len() == 2)?.into_iter().find(|&it| it != 0)
            }
            _ => None,
        })
    }
}

struct Attempt<'a> {
    /// The only shared variables that may be known.
    flags: &'a VarSet,
    fuel: usize,
    /// Whether the task ends with the outermost block.
    ends_task: bool,
}

impl Attempt<'_> {
    /// `open` has what is left of each block, from the outermost.
    fn is_in_vain(&mut self, mut open: Vec<&[Stmt]>, mut known: Constants) -> bool {
        while let Some(block) = open.pop() {
            let Some((stmt, rest)) = block.split_first() else { continue };
            let Some(fuel) = self.fuel.checked_sub(1) else { return false };
            self.fuel = fuel;
            open.push(rest);
            let value = |expr: &Expr| value(expr, &known);
            match &stmt.kind {
                StmtKind::Return => return true,
                StmtKind::Assume(cond) if value(cond) == Some(0) => return true,
                StmtKind::Assume(_) | StmtKind::Record(..) | StmtKind::Label(_) => {}
                StmtKind::Yield => known.forget(self.flags.iter().filter(|it| is_shared(it))),
                StmtKind::Havoc(var, _) if !is_shared(var) => known.set(var, None),
                StmtKind::Assign(place, new) if !is_shared(&place.var) => {
                    let new = value(new).filter(|_| place.keys.is_empty());
                    known.set(&place.var, new)
                }
                StmtKind::Assign(place, new)
                    if value(new).is_some() && value(new) == value(&place.get()) => {}
                StmtKind::If(cond, then, otherwise) => {
                    let decided = value(cond);
                    return [(then, true), (otherwise, false)].into_iter().all(|(side, holds)| {
                        let mut known = known.clone();
                        let zero =
                            zero_test(cond).filter(|it| it.1 == holds && self.flags.contains(it.0));
                        zero.into_iter().for_each(|it| known.set(it.0, Some(0)));
                        decided == Some((!holds).into())
                            || self.is_in_vain([&open[..], &[side]].concat(), known)
                    });
                }
                _ => return false,
            }
        }
        self.ends_task
    }
}

/// Either side may decide a connective, since nothing in a lowered program can fail.
fn value(expr: &Expr, known: &Constants) -> Option<i128> {
    let decisive = match expr.kind() {
        ExprKind::Binary(BinOp::And, ..) => Some(0),
        ExprKind::Binary(BinOp::Or, ..) => Some(1),
        _ if expr.as_var().is_some() => return known.value(expr),
        _ => None,
    };
    let is_decided = |&it: &i128| expr.operands().any(|operand| value(operand, known) == Some(it));
    decisive.filter(is_decided).or_else(|| evaluate(expr, |operand| value(operand, known)))
}
