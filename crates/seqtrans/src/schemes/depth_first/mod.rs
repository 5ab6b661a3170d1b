//! One depth-first run for all schedules, after SP-bags (Feng and Leiserson) and ESP-bags (Raman, Zhao, Sarkar, Vechev and
//! Yahav).
//!
//! A post is a call. Those algorithms keep every finished task in an S-bag if it comes before the running one, and in
//! the P-bag of a `finish` if it may run beside it. The property `race` guesses one access to watch, so one bit for each
//! `finish` is enough: whether its P-bag holds a task that has *stopped*, as that of the watched access does. What comes
//! after such a task waits for it and stops too. So all that still runs may be parallel with the access, and a failing
//! path is a schedule as it stands.
//!
//! No bug is missed. Before the first race of an execution, the steps that its two accesses depend on are race-free, and
//! so do the same in depth-first order. Any other task might never end, and so may be left out: a task may stop at its
//! start, and after a child that has stopped.

mod class;

use std::collections::BTreeMap;

use seqc_ir::{
    Block, Builder, CallGraph, Claim, Edges, Expr, Finishes, Lowered, Prepared, Program, Property,
    Record, Stmt, StmtKind, Tag, Type, Var,
};

use super::state::State;
use super::tasks::{TaskNumbers, make_task_variables_global};
use super::{Bound, Scheme, Settings};
use crate::ForeignTrace;
use crate::edit::rebuild_tasks;
use crate::legend::{RESUMES, order_segments};

/// The `finish` with this number opens. This record and the next only carry that through the lowering.
const OPENS: Tag = Tag(5);
/// Its wait is over.
const CLOSES: Tag = Tag(6);

static NO_BOUND: Bound = Bound { covers_all: |_, _| true, ..Bound::new("", "", "") };

/// For a program whose tasks synchronise only by its structure, it finds a bug under any schedule, if `race` is checked.
pub static DEPTH_FIRST: Scheme = Scheme {
    admit: class::admit,
    before_lowering: drop_counts,
    linearize,
    ..Scheme::new("depth-first", &NO_BOUND, translate)
};

/// Takes out the counts of each `finish`, and the search for deadlocks.
///
/// Each wait is for tasks that the run has left behind, so there is no cycle. A join of no task would be a deadlock. It
/// fails here, and the replay says what comes of it.
fn drop_counts(Prepared { program, spec }: &mut Prepared) {
    let checks_deadlock = spec.checks(Property::Deadlock);
    spec.properties.retain(|&it| it != Property::Deadlock);
    let finishes = program.structure.finishes.take();
    let (mut open, mut numbers) =
        (Vec::new(), (0u32..).map(|it| Expr::constant(it, &Type::Index(it + 1))));
    rebuild_tasks(program, |b, body| {
        b.rewrite(body, &mut |b, stmt| match (&stmt.kind, &finishes) {
            (_, Some(finishes)) if finishes.is_opened_by(&stmt) == Some(true) => {
                open.extend(numbers.next());
                b.record(OPENS, &open[open.len() - 1]);
            }
            (StmtKind::Assign(place, _), Some(Finishes { unfinished, .. }))
                if place.var == *unfinished => {}
            (StmtKind::Await(..), _) => {
                b.switch_point();
                b.record(CLOSES, open.pop().expect("only a `finish` awaits anything"));
            }
            (StmtKind::Join(task), _) if checks_deadlock => {
                b.assert(!task.equals(Expr::zero(&Type::Task)), Claim::NoRace);
                b.keep(stmt);
            }
            _ => b.keep(stmt),
        });
    });
}

struct Encoding {
    /// The running task will not run again, and is returning from all its calls.
    stopped: Var,
    /// Whether a task of the innermost `finish` has stopped.
    in_p_bag: Var,
    /// For each procedure, whether its task may stop within it.
    may_stop: Vec<bool>,
    /// For each `finish`, the local with `in_p_bag` of the one around it.
    outer: BTreeMap<Option<i128>, Var>,
}

fn translate(Lowered { mut program, tasks }: Lowered, _: Settings) -> Program {
    let per_task = make_task_variables_global(&mut program);
    let [stopped, in_p_bag] = ["stopped", "in_p_bag"].map(|it| program.add_global(it, Type::Bool));
    let stops = |stmt: &Stmt| stmt.is_switch_point() || stmt.posted().is_some();
    let may_stop = CallGraph::new(&program, Edges::Calls).reaches(|id| program[id].any(stops));
    let mut encoding = Encoding { stopped, in_p_bag, may_stop, outer: BTreeMap::new() };
    program.procs.iter_mut().for_each(|proc| proc.rebuild(|b, body| encoding.block(b, body)));

    let (numbers, Encoding { stopped, in_p_bag, .. }) =
        (TaskNumbers::install(&mut program, &tasks), &encoding);
    numbers.replace_posts(&mut program, |b, id, args| {
        numbers.as_child(b, State::of(&per_task), |b| {
            b.havoc(stopped);
            b.when(!stopped.get(), |b| {
                b.clear_all(&per_task);
                start_segment(b);
                b.call(id, args);
            });
        });
    });
    let first_task = program.main;
    let main = program.define("main", |b| {
        b.clear_all([stopped, in_p_bag].into_iter().chain(&per_task));
        numbers.start_first_task(b);
        start_segment(b);
        b.call(first_task, vec![]);
    });
    Program { main, setup: None, ..program }
}

fn start_segment(b: &mut Builder) {
    b.record(RESUMES, Expr::zero(&Type::Index(1)));
}

impl Encoding {
    fn block(&mut self, b: &mut Builder, block: Block) {
        let mut stmts = block.into_iter().peekable();
        while let Some(mut stmt) = stmts.next() {
            b.span = stmt.span;
            match stmt.kind {
                // A task that could not go on from here stays, as one does at the watched access.
                StmtKind::Yield => {
                    let assumes = |next: &Stmt| matches!(next.kind, StmtKind::Assume(_));
                    if let Some(Stmt { kind: StmtKind::Assume(cond), .. }) = stmts.next_if(assumes)
                    {
                        b.assign(&self.stopped, !cond);
                        b.when(&self.stopped, Builder::leave);
                    }
                    start_segment(b);
                }
                StmtKind::Post { .. } => {
                    b.keep(stmt);
                    b.assign(&self.in_p_bag, self.in_p_bag.get().or(&self.stopped));
                    let stops_too = b.choose("stops_too", Type::Bool);
                    b.when(self.stopped.get().and(&stops_too), Builder::leave);
                    b.clear(&self.stopped);
                }
                StmtKind::Call { proc, .. } if self.may_stop[proc.0] => {
                    b.keep(stmt);
                    b.when(&self.stopped, Builder::leave);
                }
                StmtKind::Record(OPENS, number) => {
                    self.outer.insert(number.as_const(), b.save("outer_p_bag", &self.in_p_bag));
                    b.clear(&self.in_p_bag);
                }
                StmtKind::Record(CLOSES, number) => {
                    b.assume(!self.in_p_bag.get());
                    b.assign(&self.in_p_bag, &self.outer[&number.as_const()]);
                }
                _ => {
                    b.rebuild_nested(&mut stmt, |b, nested| self.block(b, nested));
                    b.keep(stmt);
                }
            }
        }
    }
}

/// Segments run in the order in which they start. What a parent does after a post, up to its next switch point, no child
/// can see.
fn linearize(records: &[Record]) -> Result<Vec<Record>, ForeignTrace> {
    let mut records = records.to_vec();
    order_segments(&mut records, 0..);
    Ok(records)
}
