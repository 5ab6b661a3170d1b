//! The start and end of objects, and what treats one as a whole.

use seqc_ir::fold::{self, cast, number, with};
use seqc_ir::{BinOp, Builder, Claim, Expr, Place, Program, Scope, StmtKind, Type, Var};

use super::dispatch::{cell, of_instance, points_to};
use super::offset::Offset;
use super::{Emitter, first_of, require, require_modelled, select};
use crate::ObjectId;
use crate::analysis::AbstractAddress;
use crate::interval::Interval;
use crate::plan::{Placement, Region};

/// The most cells of one region that a fill writes one by one.
const MAX_FILLED: i128 = 256;

impl Emitter<'_> {
    /// Declares the variables of all objects, and gives them their first values.
    pub fn declare_objects(&self, program: &mut Program) {
        let (plan, memory) = (self.plan, self.plan.facts.memory);
        for id in memory.ids() {
            let Placement { arena, count, size, ended, own, .. } = &plan[id];
            program.globals.extend(self.vars(id, true).chain(self.vars(id, false)).cloned());
            program.globals.extend([count, size, ended, own].into_iter().flatten().cloned());
            let (spacing, instances) = (1 << arena.slot_bits(), 1 << arena.instance_bits);
            let name = memory.objects[id].name.clone();
            program.addresses.add(name, arena.address(0), spacing, instances);
        }

        let setup = program.setup.unwrap_or_else(|| program.define("setup", |_| {}));
        program.setup = Some(setup);
        program[setup].rebuild(|b, initialisers| {
            memory.ids().for_each(|id| self.set_up(b, id));
            self.claim_thread_locals(b);
            b.keep_all(initialisers);
        });
        for root in program.posted() {
            program[root].rebuild(|b, body| {
                self.claim_thread_locals(b);
                b.keep_all(body);
            });
        }
    }

    fn set_up(&self, b: &mut Builder, id: ObjectId) {
        let (object, placed) = (&self.plan.facts.memory.objects[id], &self.plan[id]);
        b.span = object.span;
        if placed.life.scope == Scope::Global {
            for var in self.vars(id, true) {
                if object.starts_arbitrary() { b.havoc(var) } else { b.clear(var) }
            }
            let records = [&placed.count, &placed.size, &placed.ended].into_iter().flatten();
            self.vars(id, false).chain(records).for_each(|var| b.clear(var));
        }
        if !object.is_heap() && !object.is(crate::Storage::Automatic) {
            self.require_capacity(b, id, &number(placed.sizes.high, &Type::unsigned(64)));
        }
    }

    /// Gives the running task its instance of each thread-local object that others may reach.
    fn claim_thread_locals(&self, b: &mut Builder) {
        let plan = self.plan;
        for id in plan.facts.memory.ids() {
            if let Some(own) = &plan[id].own {
                b.span = plan.facts.memory.objects[id].span;
                b.when(with(BinOp::Eq, &own.get(), 0), |b| self.allocate(b, id, None, own));
            }
        }
    }

    /// The variables of an object's bytes, or else those of its ghost cells.
    fn vars(&self, id: ObjectId, bytes: bool) -> impl Iterator<Item = &Var> {
        let layout = &self.plan.layout;
        layout.regions_of(id, bytes).filter_map(|region| layout.regions[region].var.as_ref())
    }

    fn require_capacity(&self, b: &mut Builder, id: ObjectId, size: &Expr) {
        let (name, placed) = (&self.plan.facts.memory.objects[id].name, &self.plan[id]);
        let capacity = placed.arena.capacity;
        if placed.sizes.high > capacity {
            let fits = with(BinOp::Le, &cast(size, &Type::unsigned(64)), capacity);
            require_modelled(b, fits, format_args!("more than {capacity} bytes in `{name}`"));
        }
    }

    pub fn allocate(&self, b: &mut Builder, id: ObjectId, size: Option<Expr>, result: &Var) {
        let (object, placed, ty) =
            (&self.plan.facts.memory.objects[id], &self.plan[id], result.ty());
        let size = size.filter(|_| object.size.is_none());
        let size = size.unwrap_or_else(|| number(placed.sizes.high, &Type::unsigned(64)));
        self.require_capacity(b, id, &size);

        let is_private = placed.life.scope == Scope::Task;
        let forget = |b: &mut Builder| {
            if is_private && object.starts_arbitrary() {
                self.vars(id, true).for_each(|var| b.havoc(var));
            }
        };
        let first = number(placed.arena.address(0), ty);
        if let Some(count) = &placed.count {
            let most = (1i128 << placed.arena.instance_bits) - 1;
            let what = format_args!("more than {most} instances of `{}`", object.name);
            require_modelled(b, with(BinOp::Ne, &count.get(), most), what);
            let first_time = b.block(forget);
            first_of(b, vec![(with(BinOp::Eq, &count.get(), 0), first_time)]);
            let slot = with(BinOp::Shl, &cast(&count.get(), ty), placed.arena.slot_bits());
            b.assign(result, fold::binary(BinOp::BitOr, &first, &slot));
            b.increment(count);
        } else {
            forget(b);
            self.vars(id, false).filter(|_| is_private).for_each(|ghost| b.clear(ghost));
            b.assign(result, first);
        }
        if let Some(sizes) = &placed.size {
            b.assign(of_instance(placed, sizes, &result.get()), cast(&size, ty));
        }
    }

    pub fn release(&self, b: &mut Builder, id: ObjectId, pointer: &Expr) {
        let placed = &self.plan[id];
        if let Some(ended) = &placed.ended {
            let (is_shared, ended) =
                (placed.life.scope == Scope::Global, of_instance(placed, ended, pointer));
            self.switch_point(b, is_shared);
            // What reuses the stack comes after the task's earlier stores.
            if is_shared && self.is_weak() {
                b.push(StmtKind::StoreBarrier);
                b.push(StmtKind::Store(ended, true.into()));
            } else {
                b.assign(ended, true);
            }
        }
    }

    pub fn free(&self, b: &mut Builder, addr: &AbstractAddress) {
        let (plan, pointer) = (self.plan, &addr.base);
        let mut valid = vec![fold::all([addr.bases.may_be(0).into(), with(BinOp::Eq, pointer, 0)])];
        let (mut arms, mut is_shared) = (Vec::new(), false);
        for id in addr.bases.objects().filter(|&id| plan.facts.memory.objects[id].is_heap()) {
            let Some(ended) = &plan[id].ended else { continue };
            let ended = of_instance(&plan[id], ended, pointer);
            let is_start = match addr.bases.as_pointer() {
                Some((_, offset)) => (offset == 0).into(),
                None => points_to(plan, pointer, id, Interval::ZERO),
            };
            valid.push(fold::all([is_start.clone(), !ended.get()]));
            arms.push((is_start, b.block(|b| b.assign(ended, true))));
            is_shared |= plan[id].life.scope == Scope::Global;
        }
        self.fence(b);
        self.switch_point(b, is_shared);
        require(b, fold::any(valid), Claim::ValidFree);
        first_of(b, arms);
    }

    pub fn size_of(&self, addr: &AbstractAddress) -> Expr {
        let (pointer, ty) = (&addr.base, addr.base.ty());
        addr.bases.objects().fold(number(0, ty), |otherwise, id| {
            let placed = &self.plan[id];
            let size = placed.size.as_ref().map(|size| of_instance(placed, size, pointer).get());
            let size = size.unwrap_or_else(|| number(placed.sizes.high, ty));
            select(&points_to(self.plan, pointer, id, Interval::ANY), size, otherwise)
        })
    }

    pub fn fill(&self, b: &mut Builder, addr: &AbstractAddress, arbitrary: bool) {
        let (plan, mut is_shared, mut arms) = (self.plan, false, Vec::new());
        for id in plan.facts.fillable(&addr.bases) {
            let block = b.block(|b| {
                for region in plan.layout.regions_of(id, true) {
                    let region = &plan.layout.regions[region];
                    is_shared |= region.class.is_some();
                    for place in self.cells(b, id, region, &addr.base) {
                        let chosen =
                            arbitrary.then(|| b.choose(place.var.name(), place.ty()).get());
                        let value = chosen.unwrap_or_else(|| Expr::zero(&place.ty()));
                        b.assign(place, value);
                    }
                }
            });
            arms.push((points_to(plan, &addr.base, id, Interval::ANY), block));
        }
        if is_shared {
            self.bypass_store_buffer(b);
        }
        self.switch_point(b, is_shared);
        first_of(b, arms);
    }

    /// All of a region, in the instance that `pointer` points into. If they are too many, it cuts instead.
    fn cells(&self, b: &mut Builder, id: ObjectId, region: &Region, pointer: &Expr) -> Vec<Place> {
        let (Some(var), placed) = (&region.var, &self.plan[id]) else { return Vec::new() };
        if !placed.life.is_numbered {
            vec![var.into()]
        } else if region.slice.starts.count() <= MAX_FILLED {
            let starts = region.slice.starts.members().map(Offset::constant);
            starts.filter_map(|start| cell(placed, region, pointer, &start)).collect()
        } else {
            let name = &self.plan.facts.memory.objects[id].name;
            let what = format_args!("overwriting all of so large an object as `{name}` at once");
            require_modelled(b, false.into(), what);
            Vec::new()
        }
    }
}
