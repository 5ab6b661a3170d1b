//! Removes the switch points at which a task never has to stop.
//!
//! If all that follows one, up to the next, moves left and cannot be cut, the task may as well run it at once.
//! If all that precedes it moves right, the task may as well stop before that. Either way steps only join
//! another turn of their own task, so no execution needs more rounds. Delays count every stop, and would change.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Block, CallGraph, Edges, Expr, Label, ProcId, Program, Stmt, StmtKind, Type};

use crate::analysis::concurrency::Concurrency;
use crate::analysis::flow::{Forward, StmtId, forward};
use crate::analysis::lineage::Lineage;
use crate::analysis::may_outgrow;
use crate::analysis::movers::Movers;
use crate::legend::{CONTINUES, continues};

pub fn remove_needless(program: &mut Program, lineage: Option<&Lineage>, with_signals: bool) {
    let concurrency = Concurrency::of(program, lineage, with_signals);
    let (movers, redundant) = (Movers::of(&concurrency), concurrency.redundant);
    let calls = CallGraph::new(program, Edges::Calls);
    let called: FxHashSet<&ProcId> = program.proc_ids().flat_map(|id| calls.callees(id)).collect();
    let runs_early = |stmt: &Stmt| {
        movers.moves_left(stmt) && (!may_cut(stmt) || redundant.contains(&(stmt as StmtId)))
    };
    let mut ahead = Ahead {
        runs_early: &runs_early,
        holds_back: calls.reaches(|id| program[id].any(|stmt| !runs_early(stmt))),
        at_labels: FxHashMap::default(),
        at_exit: true,
        needless: FxHashSet::default(),
    };
    for id in program.proc_ids() {
        ahead.at_exit = called.contains(&id);
        ahead.block(&program[id].body, ahead.at_exit);
    }
    let mut behind = Behind {
        movers: &movers,
        commits: calls.reaches(|id| program[id].any(|stmt| !movers.moves_right(stmt))),
        needless: ahead.needless,
        returns_end_tasks: lineage.is_some(),
    };
    for id in program.proc_ids() {
        forward(&mut behind, &program[id].body, called.contains(&id));
    }

    let needless = behind.needless;
    program.walk_mut(&mut |stmt| {
        if needless.contains(&(stmt as StmtId)) {
            stmt.kind =
                if stmt.is_switch_point() { continues(1) } else { StmtKind::Assume(false.into()) };
        } else if redundant.contains(&(stmt as StmtId)) {
            stmt.kind = StmtKind::Assume(true.into());
        }
    });
}

/// Whether something that must wait lies between a point and the next switch point, on some path.
struct Ahead<'a> {
    runs_early: &'a dyn Fn(&Stmt) -> bool,
    /// For each procedure, whether it has such a statement.
    holds_back: Vec<bool>,
    at_labels: FxHashMap<Label, bool>,
    at_exit: bool,
    needless: FxHashSet<StmtId>,
}

impl Ahead<'_> {
    fn block(&mut self, block: &[Stmt], after: bool) -> bool {
        block.iter().rfold(after, |after, stmt| {
            let rest = match &stmt.kind {
                StmtKind::Yield => {
                    self.needless.extend((!after).then_some(stmt as StmtId));
                    false
                }
                StmtKind::Label(label) => *self.at_labels.entry(label.clone()).or_insert(after),
                StmtKind::Goto(label) => self.at_labels[label],
                StmtKind::Return => self.at_exit,
                StmtKind::If(_, then, otherwise) => {
                    self.block(otherwise, after) | self.block(then, after)
                }
                StmtKind::Loop(_) => {
                    stmt.blocks().for_each(|nested| _ = self.block(nested, true));
                    true
                }
                StmtKind::Call { proc, .. } => after || self.holds_back[proc.0],
                _ => after,
            };
            rest || !(self.runs_early)(stmt)
        })
    }
}

/// Whether a task may have done, since its last switch point, something that cannot be put off.
struct Behind<'a> {
    movers: &'a Movers,
    /// For each procedure, whether it has such a statement.
    commits: Vec<bool>,
    /// Also the returns that end a task which might as well not have resumed.
    needless: FxHashSet<StmtId>,
    returns_end_tasks: bool,
}

impl Forward<'_> for Behind<'_> {
    type State = bool;

    fn step(&mut self, stmt: &Stmt, is_committed: &mut bool) {
        let commits = |stmt: &Stmt| {
            !self.movers.moves_right(stmt)
                || matches!(stmt.kind, StmtKind::Call { proc, .. } if self.commits[proc.0])
        };
        match stmt.kind {
            StmtKind::Yield if *is_committed => {
                *is_committed = self.needless.contains(&(stmt as StmtId))
            }
            StmtKind::Yield => _ = self.needless.insert(stmt),
            StmtKind::Return if self.returns_end_tasks && !*is_committed => {
                _ = self.needless.insert(stmt)
            }
            StmtKind::Loop(_) => *is_committed = *is_committed || stmt.any(&commits),
            _ => *is_committed |= commits(stmt),
        }
    }

    fn join(a: bool, b: bool) -> bool {
        a || b
    }
}

fn may_cut(stmt: &Stmt) -> bool {
    let is_int_constant = |part: &Expr| *part.ty() == Type::Int && part.as_const().is_some();
    match &stmt.kind {
        StmtKind::Assume(cond) if cond.as_bool() != Some(true) => true,
        StmtKind::Assert(_, claim) if claim.property().is_none() => true,
        StmtKind::Havoc(_, Some(_)) | StmtKind::Loop(_) => true,
        _ => stmt.exprs().any(|expr| expr.any(&|part| may_outgrow(part) || is_int_constant(part))),
    }
}

/// Makes one record of those that stand for removed switch points in straight code.
pub fn merge_records(block: &mut Block) {
    let count = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Record(CONTINUES, segments) => segments.as_const(),
        _ => None,
    };
    let (mut merged, mut open): (Block, Option<(usize, i128)>) = (Vec::new(), None);
    for mut stmt in std::mem::take(block) {
        match (count(&stmt), &mut open) {
            (Some(more), Some((position, total))) => {
                *total += more;
                merged[*position].kind = continues(*total as u32);
                continue;
            }
            (Some(first), None) => open = Some((merged.len(), first)),
            _ if stmt.any(&leaves_straight_code) => open = None,
            _ => {}
        }
        stmt.blocks_mut().for_each(merge_records);
        merged.push(stmt);
    }
    *block = merged;
}

fn leaves_straight_code(stmt: &Stmt) -> bool {
    use StmtKind::{Call, Goto, Label, Return, Yield};
    matches!(stmt.kind, Call { .. } | Goto(_) | Label(_) | Return | Yield)
}
