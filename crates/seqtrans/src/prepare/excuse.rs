//! Takes the failures that are known already out of a prepared program, so that any method finds the next one.
//!
//! An excuse covers no more than its failure. A statement is told from its other uses by the calls that lead to it,
//! which get copies of their procedures.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use seqc_ir::{
    Access, AddressPattern, BinOp, Builder, Claim, ExcusedDeadlocks, ExcusedRaces, Expr, Fact,
    Label, Preemption, Proc, ProcId, Program, Property, Span, Stmt, StmtKind, Type, Var, fold,
    walk_mut,
};

use crate::lower::waits::self_task;

/// A statement, as some calls lead to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    /// From the outermost. With none, it is the statement wherever it runs.
    pub calls: Vec<Span>,
    /// All of it.
    pub statement: Span,
}

/// One of the checks of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    /// What it claims.
    pub claim: Claim,
    /// The part of the statement that it is for.
    pub span: Span,
    /// How it fails, if only one way is meant. See [`Fact::Classifies`].
    pub way: Option<i128>,
}

/// What is not to count as a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excuse {
    /// That this check fails there. The execution ends, unless the program would go on.
    Check(Path, Check),
    /// Any race on this object, at the keys that are given.
    Variable(u32, Option<AddressPattern>),
    /// A race on this object between these two, each at the keys that are given.
    Race(u32, [(Path, Option<AddressPattern>); 2]),
    /// A deadlock in which tasks wait at each of these, and nowhere else.
    Deadlock(BTreeSet<Path>),
    /// Any execution with a spurious wake-up.
    SpuriousWakeUps,
    /// Any execution that makes this call of a function without a body.
    OpaqueCall(Span),
}

/// Changes `program` so that it has no failure that is excused. It must have its notes.
pub fn excuse(program: &mut Program, preemption: Preemption, excuses: &[Excuse]) {
    let paths = BTreeSet::from_iter(excuses.iter().flat_map(Excuse::paths));
    paths.iter().for_each(|path| specialise(program, &path.calls));
    let mut sites = Sites {
        paths: paths.into_iter().map(|it| (it, callees(program, &it.calls))).collect(),
        ..Sites::default()
    };
    let has_deadlocks = excuses.iter().any(|it| matches!(it, Excuse::Deadlock(_)));
    let site = has_deadlocks.then(|| program.add_task_variable("wait_site", SITE));
    for id in program.proc_ids() {
        program[id].stmts().for_each(|stmt| _ = sites.number(id, stmt));
    }
    for id in program.proc_ids() {
        let may_switch = preemption != Preemption::Cooperative
            && ![program.setup, program.monitor].contains(&Some(id));
        let mut next_way = None;
        program[id].rewrite(|b, stmt| {
            let way = match stmt.kind {
                StmtKind::Yield => None,
                _ => std::mem::replace(&mut next_way, stmt.way_of_failure().cloned()),
            };
            match (sites.number(id, &stmt), &site) {
                (own @ 1.., Some(site)) if stmt.is_wait() => {
                    b.assign(site, Expr::constant(own, &SITE));
                    b.keep(stmt);
                    b.clear(site);
                }
                (own, _) => {
                    Excuser { excuses, sites: &sites, own, may_switch, way }.statement(b, stmt)
                }
            }
        });
    }
    let deadlocks = excuses.iter().filter_map(|excuse| match excuse {
        Excuse::Deadlock(waits) => {
            Some(waits.iter().map(|path| sites.of(path).collect()).collect())
        }
        _ => None,
    });
    program.excused_deadlocks =
        site.map(|site| ExcusedDeadlocks { site, waits: deadlocks.collect() });
}

const SITE: Type = Type::Bits { width: 16, signed: false };

impl Excuse {
    fn paths(&self) -> Vec<&Path> {
        match self {
            Excuse::Check(path, _) => vec![path],
            Excuse::Race(_, sides) => sides.iter().map(|(path, _)| path).collect(),
            Excuse::Deadlock(waits) => waits.iter().collect(),
            Excuse::Variable(..) | Excuse::SpuriousWakeUps | Excuse::OpaqueCall(_) => Vec::new(),
        }
    }
}

/// Numbers the statements, from 1, by the paths that they are at.
#[derive(Default)]
struct Sites<'a> {
    /// Each with the procedures that its calls lead to.
    paths: BTreeMap<&'a Path, BTreeSet<ProcId>>,
    numbered: IndexSet<Vec<usize>>,
}

impl Sites<'_> {
    fn number(&mut self, proc: ProcId, stmt: &Stmt) -> u32 {
        let is_at = |(path, procs): (&&Path, &BTreeSet<ProcId>)| {
            stmt.span.is_some_and(|span| path.statement.contains(span)) && procs.contains(&proc)
        };
        let paths = Vec::from_iter(
            self.paths.iter().enumerate().filter(|(_, it)| is_at(*it)).map(|(at, _)| at),
        );
        if paths.is_empty() { 0 } else { self.numbered.insert_full(paths).0 as u32 + 1 }
    }

    fn of(&self, path: &Path) -> impl Iterator<Item = u32> {
        let position = self.paths.keys().position(|it| *it == path).expect("all paths are listed");
        self.numbered
            .iter()
            .zip(1..)
            .filter(move |(paths, _)| paths.contains(&position))
            .map(|(_, site)| site)
    }
}

struct Excuser<'a> {
    excuses: &'a [Excuse],
    sites: &'a Sites<'a>,
    /// The site of the statement.
    own: u32,
    may_switch: bool,
    /// How the statement fails, if a note has said so.
    way: Option<Expr>,
}

impl Excuser<'_> {
    fn statement(&self, b: &mut Builder, mut stmt: Stmt) {
        let avoids = |excuse: Excuse| self.excuses.contains(&excuse);
        match &mut stmt.kind {
            StmtKind::Note(note) => match note.fact {
                Fact::WakesSpuriously if avoids(Excuse::SpuriousWakeUps) => b.assume(false),
                Fact::CallsOpaque if stmt.span.map(Excuse::OpaqueCall).is_some_and(avoids) => {
                    b.assume(false)
                }
                _ => {}
            },
            StmtKind::Access(access) => {
                let is_elsewhere = self.excuses.iter().filter_map(|it| lies_outside(access, it));
                let mut conditions = Vec::from_iter(is_elsewhere);
                let is_excused = self.own > 0 || !conditions.is_empty();
                conditions.push(access.happens.clone());
                access.happens = fold::all(conditions);
                let rivals = self.rivals(access.object);
                access.excused =
                    is_excused.then(|| Box::new(ExcusedRaces { site: self.own, rivals }));
            }
            StmtKind::Assert(cond, claim)
                if let Some(is_known) = self.is_known(*claim, stmt.span) =>
            {
                // A program goes on after these, and may then fail in other ways.
                if !matches!(claim.property(), Some(Property::Leak | Property::Uninitialized)) {
                    self.end_if(b, fold::all([!cond.clone(), is_known.clone()]));
                }
                match &self.way {
                    _ if is_known.as_bool() == Some(true) => return,
                    // The note must still come just before the check.
                    way => b.note(Fact::Classifies, "", Vec::from_iter(way.clone())),
                }
            }
            StmtKind::Unlock(mutex) if self.is_known(Claim::MutexHeld, stmt.span).is_some() => {
                self.end_if(b, !mutex.get().equals(self_task()))
            }
            _ => {}
        }
        b.keep(stmt);
    }

    fn is_at(&self, path: &Path) -> bool {
        self.sites.of(path).any(|site| site == self.own)
    }

    /// When a failure of this check is excused, if ever.
    fn is_known(&self, claim: Claim, span: Option<Span>) -> Option<Expr> {
        let is_own = |check: &Check| (check.claim, Some(check.span)) == (claim, span);
        let ways = self.excuses.iter().filter_map(|excuse| match excuse {
            Excuse::Check(path, check) if is_own(check) && self.is_at(path) => {
                match (check.way, &self.way) {
                    (None, _) => Some(true.into()),
                    (Some(known), way) => Some(fold::with(BinOp::Eq, way.as_ref()?, known)),
                }
            }
            _ => None,
        });
        ways.reduce(|one, other| fold::any([one, other]))
    }

    /// Other tasks may still see what this one did before it failed.
    fn end_if(&self, b: &mut Builder, cond: Expr) {
        b.when(cond, |b| {
            b.when(self.may_switch, Builder::switch_point);
            b.assume(false);
        });
    }

    fn rivals(&self, object: u32) -> Vec<(u32, Option<AddressPattern>)> {
        let pairs = self.excuses.iter().flat_map(|excuse| match excuse {
            Excuse::Race(raced, [a, b]) if *raced == object => vec![(a, b), (b, a)],
            _ => Vec::new(),
        });
        let own = pairs.filter(|((path, _), _)| self.is_at(path));
        own.flat_map(|((_, keys), (rival, _))| self.sites.of(rival).map(|site| (site, *keys)))
            .collect()
    }
}

/// That `access` is not wholly within the variable of `excuse`, if it may be.
fn lies_outside(access: &Access, excuse: &Excuse) -> Option<Expr> {
    match *excuse {
        Excuse::Variable(object, _) if object != access.object => None,
        Excuse::Variable(_, None) => Some(false.into()),
        Excuse::Variable(_, Some(keys)) => {
            let high = keys.high + 1 - access.extent.as_const()?;
            Some(!AddressPattern { high, ..keys }.test(access.keys.first()?))
        }
        _ => None,
    }
}

/// The procedures that `calls` lead to.
fn callees(program: &Program, calls: &[Span]) -> BTreeSet<ProcId> {
    calls.iter().fold(program.proc_ids().collect(), |callers, &call| {
        let stmts = callers.iter().flat_map(|&id| program[id].stmts());
        stmts.filter(|stmt| stmt.span == Some(call)).filter_map(Stmt::callee).collect()
    })
}

/// Has `calls` lead to procedures that no other calls do.
fn specialise(program: &mut Program, calls: &[Span]) {
    for (depth, &call) in calls.iter().enumerate() {
        for caller in callees(program, &calls[..depth]) {
            let mut body = program[caller].body.clone();
            walk_mut(&mut body, &mut |stmt| {
                if let (StmtKind::Call { proc, .. }, true) =
                    (&mut stmt.kind, stmt.span == Some(call))
                {
                    *proc = program.add_proc(copy(&program[*proc]));
                }
            });
            program[caller].body = body;
        }
    }
}

/// With variables and labels of its own.
fn copy(proc: &Proc) -> Proc {
    let (mut copy, mut labels) = (proc.clone(), FxHashMap::default());
    let vars: FxHashMap<&Var, Var> =
        proc.vars().map(|var| (var, var.like(var.ty().clone(), var.scope()))).collect();
    for var in copy.params.iter_mut().chain(&mut copy.results).chain(&mut copy.locals) {
        *var = vars[var].clone();
    }
    walk_mut(&mut copy.body, &mut |stmt| {
        stmt.rename(&mut |var| vars.get(var).cloned());
        if let StmtKind::Goto(label) | StmtKind::Label(label) = &mut stmt.kind {
            *label =
                labels.entry(label.clone()).or_insert_with(|| Label::new(label.name())).clone();
        }
    });
    copy
}
