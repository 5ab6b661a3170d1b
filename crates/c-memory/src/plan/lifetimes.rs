//! How many instances each object has, who can reach them, and whether a pointer can outlive one.

use rustc_hash::FxHashMap;
use seqc_ir::{CallGraph, Edges, Origin, ProcId, Program, Scope, Stmt, StmtKind, checkpoint};

use super::runs::{Multiplicity, Tasks, walk_counting};
use crate::analysis::Facts;
use crate::leaks::Holdings;
use crate::placeholder::Effect;
use crate::{ObjectId, Storage};

#[derive(Clone, Copy, Debug)]
pub struct Lifetime {
    /// [`Scope::Task`] if no pointer to it leaves the task that made it.
    pub scope: Scope,
    /// Whether its instances need numbers. If not, there is one in its scope at a time.
    pub is_numbered: bool,
    /// Whether it may be used after its end.
    pub may_outlive: bool,
    /// [`Scope::Task`] if no two tasks have to agree on the number of the next instance.
    pub count_scope: Scope,
}

/// What the statements say of one object.
#[derive(Clone, Default)]
struct Sites {
    /// The procedure that allocates it.
    owner: Option<ProcId>,
    in_all: u8,
    in_one_task: u8,
    allocators: Tasks,
    in_setup: bool,
    ends: bool,
    /// Whether its owner goes on after releasing it.
    ends_early: bool,
    is_posted: bool,
}

pub fn lifetimes(
    facts: &Facts,
    program: &Program,
    runs: &[Multiplicity],
    holdings: &Holdings,
) -> Vec<Lifetime> {
    let memory = facts.memory;
    let sites = sites(facts, program, runs);
    let mut holds = vec![Vec::new(); sites.len()];
    facts.links().for_each(|(holder, held)| holds[holder.0].push(held));
    let in_globals = |scope| {
        let globals = program.globals.iter().filter(move |var| var.scope() == scope);
        globals.flat_map(|var| Vec::from_iter(facts.held_by(var).objects()))
    };

    let published = memory.ids().filter(|&id| {
        memory.objects[id].is_static() || sites[id.0].is_posted || holdings.involves(id)
    });
    let escapes = closure(&holds, published.chain(in_globals(Scope::Global)));

    let mut outliving: Vec<ObjectId> = in_globals(Scope::Task).collect();
    let is_automatic = |id: ObjectId| memory.objects[id].is(Storage::Automatic);
    outliving.extend(memory.ids().filter(|&id| escapes[id.0] || !is_automatic(id)));
    let (calls, mut callees) = (CallGraph::new(program, Edges::Calls), FxHashMap::default());
    for (holder, held) in facts.links().filter(|&(_, held)| is_automatic(held)) {
        let ends_first = match (sites[holder.0].owner, sites[held.0].owner) {
            (Some(outer), Some(owner)) if outer == owner => {
                sites[held.0].ends_early && !memory.scopes.has_object(held, holder)
                    || calls.is_recursive(owner)
            }
            // Another procedure's local lives longer only if that is among the callers.
            (Some(outer), Some(owner)) => {
                callees.entry(outer).or_insert_with(|| calls.reachable([outer]))[owner.0]
            }
            _ => true,
        };
        if ends_first {
            outliving.push(held);
        }
    }
    for id in program.proc_ids() {
        let proc = &program[id];
        let is_result = |var| proc.results.contains(var);
        for var in proc.vars().filter(|var| var.origin() != Origin::Generated || is_result(var)) {
            outliving.extend(facts.held_by(var).objects().filter(|object| {
                let sites = &sites[object.0];
                let ends_first = sites.ends_early && !memory.scopes.has_var(*object, var);
                sites.owner == Some(id) && (ends_first || is_result(var))
            }));
        }
    }
    let may_dangle = closure(&holds, outliving.into_iter());

    let life = |id: ObjectId| {
        let (sites, escapes, may_dangle) = (&sites[id.0], escapes[id.0], may_dangle[id.0]);
        let is_numbered = if escapes {
            sites.in_all > 1 || memory.objects[id].is(Storage::ThreadLocal)
        } else {
            let recurses = sites.owner.is_some_and(|owner| calls.is_recursive(owner));
            sites.in_one_task > 1 && (may_dangle || recurses || memory.objects[id].piles_up)
        };
        let scope = if escapes { Scope::Global } else { Scope::Task };
        let has_one_allocator = matches!(sites.allocators, Tasks::One(_)) && !sites.in_setup;
        let count_scope =
            if has_one_allocator && !holdings.involves(id) { Scope::Task } else { scope };
        // Only another task can use a thread-local object after its end.
        let may_dangle =
            if memory.objects[id].is(Storage::ThreadLocal) { escapes } else { may_dangle };
        Lifetime { scope, is_numbered, may_outlive: sites.ends && may_dangle, count_scope }
    };
    memory.ids().map(life).collect()
}

fn sites(facts: &Facts, program: &Program, runs: &[Multiplicity]) -> Vec<Sites> {
    let memory = facts.memory;
    let mut sites = vec![Sites::default(); memory.objects.len()];
    for (id, runs) in program.proc_ids().zip(runs) {
        let mut note = |stmt: &Stmt, times: u8| match memory.placeholders.effect(stmt) {
            Some((Effect::Allocate(object, _), _)) => {
                let sites = &mut sites[object.0];
                sites.owner = Some(id);
                sites.allocators.add(runs.tasks);
                sites.in_setup |= runs.tasks == Tasks::None;
                sites.in_all = sites.in_all.saturating_add(times * runs.in_all.max(1));
                sites.in_one_task =
                    sites.in_one_task.saturating_add(times * runs.in_one_task.max(1));
            }
            Some((Effect::Release(object), _)) => sites[object.0].ends = true,
            Some((Effect::ReleaseThreadLocals, _)) => {
                memory.thread_locals().for_each(|object| sites[object.0].ends = true)
            }
            Some((Effect::Free, [pointer])) => {
                for object in facts.value(pointer).objects() {
                    sites[object.0].ends |= memory.objects[object].is_heap();
                }
            }
            _ if matches!(stmt.kind, StmtKind::Post { .. }) => {
                let args = stmt.exprs().flat_map(|arg| facts.value(arg).pointers);
                args.for_each(|(object, _)| sites[object.0].is_posted = true);
            }
            _ => {}
        };
        walk_counting(&program[id].body, 1, &mut note);
        mark_early_ends(facts, &program[id].body, false, &mut sites);
    }
    sites
}

/// `goes_on` says whether the procedure may still use memory after the block.
fn mark_early_ends(facts: &Facts, block: &[Stmt], mut goes_on: bool, sites: &mut [Sites]) {
    for stmt in block.iter().rev() {
        checkpoint();
        match (facts.memory.placeholders.effect(stmt), &stmt.kind) {
            (Some((Effect::Release(object), _)), _) => sites[object.0].ends_early |= goes_on,
            (None, StmtKind::Return) => goes_on = false,
            (None, StmtKind::Label(_) | StmtKind::Assign(..)) => {}
            _ => {
                goes_on |= matches!(stmt.kind, StmtKind::Loop(_));
                stmt.blocks().for_each(|nested| mark_early_ends(facts, nested, goes_on, sites));
                goes_on = true;
            }
        }
    }
}

/// For each object, whether a chain of pointers leads to it from one of `roots`.
fn closure(holds: &[Vec<ObjectId>], roots: impl Iterator<Item = ObjectId>) -> Vec<bool> {
    let mut is_reached = vec![false; holds.len()];
    let mut pending: Vec<ObjectId> = roots.collect();
    while let Some(object) = pending.pop() {
        if !std::mem::replace(&mut is_reached[object.0], true) {
            pending.extend(&holds[object.0]);
        }
    }
    is_reached
}
