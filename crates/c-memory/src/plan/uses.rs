//! Lists what each statement reads and writes.

use seqc_ir::{Expr, Program, StmtKind, Type, walk};

use super::runs::{Multiplicity, Tasks};
use super::{Plan, Request};
use crate::ObjectId;
use crate::analysis::{AbstractAddress, Stretch, Target, cell_bytes};
use crate::interval::Interval;
use crate::placeholder::{Effect, Load, LoadKind, Slot, Term};
use crate::slice::{Plane, Slice};

/// A load, a store, a range access, or the end of an object.
#[derive(Debug, Default)]
pub struct Use {
    pub plane: Plane,
    pub targets: Vec<Target>,
    /// What it reaches besides, without splitting that into cells of its own.
    pub stretches: Vec<Stretch>,
    /// Whether it gives those new values.
    pub fills: bool,
    /// The type of what it reads, unless that is known without looking.
    pub reads: Option<Type>,
    pub writes: bool,
    pub is_plain_read: bool,
    pub tasks: Tasks,
}

impl Use {
    fn range(stretches: Vec<Stretch>, writes: bool, tasks: Tasks) -> Use {
        let (bases, slice) = (Interval::ZERO, Slice { starts: Interval::ZERO, width: 1 });
        let target = |it: &Stretch| Target { object: it.object, bases, slice, alignment: 1 };
        let (plane, targets) = (Plane::Ranges, stretches.iter().map(target).collect());
        Use { plane, targets, stretches, writes, is_plain_read: !writes, tasks, ..Use::default() }
    }
}

pub fn uses(plan: &Plan, program: &Program, runs: &[Multiplicity]) -> Vec<Use> {
    let (facts, placeholders) = (&plan.facts, &plan.facts.memory.placeholders);
    let mut uses = Vec::new();
    for (id, &Multiplicity { tasks, .. }) in program.proc_ids().zip(runs) {
        let access = |addr: AbstractAddress, plane: Plane, ty: &Type, writes: bool| {
            let must_be_writable = writes && plane == Plane::Bytes && Some(id) != program.setup;
            let request = Request { plane: None, bytes: cell_bytes(&plane, ty), must_be_writable };
            let target = |&base| plan.target(&addr, base, request);
            let targets = addr.bases.pointers.iter().filter_map(target).collect();
            Use { plane, targets, writes, tasks, ..Use::default() }
        };
        let ghost = |slot: &Slot, pointer: &Expr, writes| {
            access(facts.addr_of(pointer), Plane::Ghost(slot.clone()), &slot.ty, writes)
        };
        let ends = |objects: Vec<ObjectId>| {
            let seen = objects.into_iter().filter(|&id| plan[id].ends_in_view());
            Use::range(seen.map(Stretch::whole).collect(), true, tasks)
        };
        walk(&program[id].body, &mut |stmt| {
            for expr in stmt.exprs() {
                placeholders.visit_terms(expr, &mut |read, term, operands| {
                    if let Term::Ghost(slot) = term
                        && plan.constant(read).is_none()
                    {
                        let reads = Some(slot.ty.clone());
                        uses.push(Use { reads, ..ghost(slot, &operands[0], false) });
                    }
                });
            }
            if let Some((slot, pointer)) = placeholders.written_ghost(stmt) {
                let reads = (!matches!(stmt.kind, StmtKind::Assign(..))).then_some(Type::Task);
                uses.push(Use { reads, ..ghost(slot, pointer, true) });
            }
            uses.push(match placeholders.effect(stmt) {
                Some((Effect::Load(Load { path, info, intent, result }), operands)) => {
                    let (ty, writes) = (result.ty(), *intent != LoadKind::Read);
                    Use {
                        reads: plan.constant(&result.get()).is_none().then(|| ty.clone()),
                        is_plain_read: info.as_ref().is_some_and(|info| !info.atomic) && !writes,
                        ..access(facts.accessed(path, operands), Plane::Bytes, ty, writes)
                    }
                }
                Some((Effect::Store(path, _), operands @ [.., value])) => {
                    access(facts.accessed(path, operands), Plane::Bytes, value.ty(), true)
                }
                Some((Effect::Range(range), operands)) => Use {
                    fills: range.action.changes_bytes(),
                    ..Use::range(facts.stretches(range, operands), range.action.writes(), tasks)
                },
                Some((Effect::Release(object), _)) => ends(vec![*object]),
                Some((Effect::ReleaseThreadLocals, _)) => {
                    ends(facts.memory.thread_locals().collect())
                }
                Some((Effect::Free, [pointer])) => {
                    let is_heap = |id: &ObjectId| facts.memory.objects[*id].is_heap();
                    ends(facts.value(pointer).objects().filter(is_heap).collect())
                }
                _ => return,
            });
        });
    }
    uses.extend(plan.uses_of_leak_check(program, runs));
    uses
}
