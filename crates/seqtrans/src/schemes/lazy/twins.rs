//! Finds the tasks that need not start before the one that precedes them in a round.
//!
//! Two neighbours that do the same in one segment can swap their turns with no change to any other step, or to the number of
//! rounds. Longer tasks cannot, since in a round in which both move they would change their order.

use std::iter::zip;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Label, Proc, ProcId, Program, Stmt, StmtKind, Var};

use crate::analysis::visit_mentions;

/// What a statement does with a Boolean that may say of one task that it has ended.
#[derive(Clone, Copy, PartialEq)]
enum FlagUse {
    Clears,
    Awaits,
}

/// For each flag that is only set at the end of one task, the runs of statements that use it.
type Flags<'a> = FxHashMap<&'a Var, Option<Vec<(usize, FlagUse)>>>;

/// `order` is that of the turns.
pub fn later_twins(program: &Program, order: &[ProcId]) -> FxHashSet<ProcId> {
    let is_short = |it: &Proc| it.params.is_empty() && !it.any(Stmt::is_switch_point);
    let neighbours = order.iter().copied().tuple_windows();
    let pairs =
        Vec::from_iter(neighbours.filter(|&(a, b)| is_short(&program[a]) && is_short(&program[b])));
    if pairs.is_empty() {
        return FxHashSet::default();
    }
    let (flags, posts) =
        (flags(program), FxHashSet::from_iter(program.procs.iter().flat_map(successive_posts)));
    let are_twins = |&(a, b): &(ProcId, ProcId)| {
        let (first, second) = (&program[a], &program[b]);
        let mut renaming = FxHashMap::from_iter(
            zip(&second.locals, &first.locals).filter(|(a, b)| a.ty() == b.ty()),
        );
        if let (Some(own), Some(other)) = (end_flag(second), end_flag(first))
            && flags[own].is_some()
            && flags[own] == flags[other]
        {
            renaming.insert(own, other);
        }
        posts.contains(&(a, b))
            && are_alike(&first.body, &second.body, &renaming, &mut FxHashMap::default())
    };
    pairs.into_iter().filter(are_twins).map(|it| it.1).collect()
}

/// No jump leads to the second of such a pair, so the first has been posted by then.
fn successive_posts(proc: &Proc) -> Vec<(ProcId, ProcId)> {
    let runs = proc.body.split(|it| matches!(it.kind, StmtKind::Label(_)));
    runs.flat_map(|run| run.iter().filter_map(Stmt::posted).tuple_windows()).collect()
}

fn end_flag(proc: &Proc) -> Option<&Var> {
    let StmtKind::Assign(place, value) = &proc.body.last()?.kind else { return None };
    (place.keys.is_empty() && value.as_bool() == Some(true)).then_some(&place.var)
}

fn flag_use(stmt: &Stmt) -> Option<(&Var, FlagUse)> {
    match &stmt.kind {
        StmtKind::Assume(cond) => Some((cond.as_var()?, FlagUse::Awaits)),
        StmtKind::Assign(place, value)
            if place.keys.is_empty() && value.as_bool() == Some(false) =>
        {
            Some((&place.var, FlagUse::Clears))
        }
        _ => None,
    }
}

fn flags(program: &Program) -> Flags<'_> {
    let (mut flags, mut run) = (Flags::default(), 0);
    for flag in program.procs.iter().filter_map(end_flag) {
        flags.entry(flag).and_modify(|it| *it = None).or_insert(Some(Vec::new()));
    }
    for proc in &program.procs {
        let (rest, mut latest) =
            (&proc.body[..proc.body.len() - usize::from(end_flag(proc).is_some())], None);
        for stmt in rest.iter().filter(|it| !is_record(it)) {
            let usage = flag_use(stmt);
            run += usize::from(
                usage.is_none()
                    || std::mem::replace(&mut latest, usage.map(|it| it.1)) != usage.map(|it| it.1),
            );
            match usage {
                Some((flag, how)) => {
                    flags.get_mut(flag).into_iter().flatten().for_each(|it| it.push((run, how)))
                }
                None => seqc_ir::walk(std::slice::from_ref(stmt), &mut |it| {
                    visit_mentions(it, |var, _| _ = flags.get_mut(var).map(Option::take))
                }),
            }
        }
    }
    flags
}

fn is_record(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Record(..))
}

/// Whether `second` is `first` but for names. `labels` gets those of `first` for its own.
fn are_alike(
    first: &[Stmt],
    second: &[Stmt],
    renaming: &FxHashMap<&Var, &Var>,
    labels: &mut FxHashMap<Label, Label>,
) -> bool {
    use StmtKind::{Assert, Assign, Assume, Goto, Havoc, If, Return};
    let [first, second] =
        [first, second].map(|all| Vec::from_iter(all.iter().filter(|it| !is_record(it))));
    first.len() == second.len()
        && zip(first, second).all(|(first, second)| {
            let mut second = second.clone();
            second.rename(&mut |var| renaming.get(var).map(|&it| it.clone()));
            match (&first.kind, &second.kind) {
                (Assign(place, value), Assign(own, it)) => (place, value) == (own, it),
                (Havoc(var, range), Havoc(own, it)) => (var, range) == (own, it),
                (Assume(cond), Assume(own)) => cond == own,
                (Assert(cond, claim), Assert(own, it)) => (cond, claim) == (own, it),
                (If(cond, then, otherwise), If(own, own_then, own_otherwise)) => {
                    cond == own
                        && are_alike(then, own_then, renaming, labels)
                        && are_alike(otherwise, own_otherwise, renaming, labels)
                }
                (Goto(label), Goto(own)) | (StmtKind::Label(label), StmtKind::Label(own)) => {
                    labels.entry(own.clone()).or_insert(label.clone()) == label
                }
                (Return, Return) => true,
                _ => false,
            }
        })
}
