//! The start and end of objects, and what treats one as a whole.

use seqc_ir::fold::{self, cast, number, with};
use seqc_ir::{BinOp, Builder, Claim, Expr, Fact, Program, Scope, StmtKind, Type, Var};

use super::dispatch::{of_instance, points_to};
use super::notes::require_valid;
use super::{Emitter, first_of, require_modelled, require_room, require_within_limit, select};
use crate::ObjectId;
use crate::analysis::AbstractAddress;
use crate::interval::Interval;
use crate::plan::Placement;

impl Emitter<'_> {
    /// Declares the variables of all objects, and gives them their first values.
    pub fn declare_objects(&self, program: &mut Program) {
        let (plan, memory) = (self.plan, self.plan.facts.memory);
        for id in memory.ids() {
            let Placement { count, size, ended, own, .. } = &plan[id];
            program.globals.extend(self.vars(id, true).chain(self.vars(id, false)).cloned());
            program.globals.extend([count, size, ended, own].into_iter().flatten().cloned());
            program.globals.extend(self.touch_flags(id).cloned());
            program
                .structure
                .library_state
                .extend(self.vars(id, false).filter(|it| it.scope() == Scope::Global).cloned());
            program.addresses.add(self.region(id));
        }
        let questions = Vec::from_iter(self.questions.into_iter().flat_map(|it| it.vars()));
        program.globals.extend(questions.iter().copied().cloned());
        program.structure.library_state.extend(questions.iter().copied().cloned());

        let setup = program.setup.unwrap_or_else(|| program.define("setup", |_| {}));
        program.setup = Some(setup);
        program[setup].rebuild(|b, initialisers| {
            b.clear_all(questions.iter().copied());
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
            self.vars(id, false)
                .chain(records)
                .chain(self.touch_flags(id))
                .for_each(|var| b.clear(var));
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

    fn touch_flags(&self, id: ObjectId) -> impl Iterator<Item = &Var> {
        let layout = &self.plan.layout;
        layout.regions_of(id, true).filter_map(|region| layout.regions[region].touched.as_ref())
    }

    fn require_capacity(&self, b: &mut Builder, id: ObjectId, size: &Expr) {
        let (name, placed) = (&self.plan.facts.memory.objects[id].name, &self.plan[id]);
        let capacity = placed.arena.capacity;
        if placed.sizes.high > capacity {
            let fits = with(BinOp::Le, &cast(size, &Type::unsigned(64)), capacity);
            require_room(b, fits, format_args!("more than {capacity} bytes in `{name}`"));
        }
    }

    pub fn allocate(&self, b: &mut Builder, id: ObjectId, size: Option<Expr>, result: &Var) {
        let (object, placed, ty) =
            (&self.plan.facts.memory.objects[id], &self.plan[id], result.ty());
        let size = size.filter(|_| object.size.is_none());
        let size = size.unwrap_or_else(|| number(placed.sizes.high, &Type::unsigned(64)));
        self.require_capacity(b, id, &size);

        let is_private = placed.life.scope == Scope::Task;
        let escapes =
            object.must_stay_in_task && !is_private && object.is(crate::Storage::Automatic);
        let what = format_args!("a private `{}` whose address leaves its iteration", object.name);
        require_modelled(b, (!escapes).into(), what);
        let forget = |b: &mut Builder| {
            if is_private && object.starts_arbitrary() {
                self.vars(id, true).for_each(|var| b.havoc(var));
            }
        };
        let first = number(placed.arena.address(0), ty);
        if let Some(count) = &placed.count {
            let most = (1i128 << placed.arena.instance_bits) - 1;
            let what = format_args!("more than {most} instances of `{}`", object.name);
            require_room(b, with(BinOp::Ne, &count.get(), most), what);
            let first_time = b.block(forget);
            first_of(b, vec![(with(BinOp::Eq, &count.get(), 0), first_time)]);
            let slot = with(BinOp::Shl, &cast(&count.get(), ty), placed.arena.slot_bits());
            b.assign(result, fold::binary(BinOp::BitOr, &first, &slot));
            b.increment(count);
        } else {
            forget(b);
            self.vars(id, false).filter(|_| is_private).for_each(|ghost| b.clear(ghost));
            b.assign(result, &first);
        }
        let start = if placed.count.is_some() { result.get() } else { first };
        let zero = (!object.starts_arbitrary()).then(|| number(0, &Type::unsigned(8)));
        self.note(b, Fact::Allocated, [start, size.clone()].into_iter().chain(zero).collect());
        if let Some(sizes) = &placed.size {
            b.assign(of_instance(placed, sizes, &result.get()), cast(&size, ty));
        }
    }

    pub fn require_alignment(&self, b: &mut Builder, operands: &[Expr]) {
        let [block, bytes] = [0, 1].map(|at| self.expr(&operands[at]));
        let low_bits = fold::binary(BinOp::BitAnd, &block, &with(BinOp::Sub, &bytes, 1));
        let is_aligned = fold::any([with(BinOp::Eq, &bytes, 0), with(BinOp::Eq, &low_bits, 0)]);
        require_within_limit(b, is_aligned, format_args!("so large an alignment"));
    }

    pub fn release(&self, b: &mut Builder, id: ObjectId, pointer: &Expr) {
        let placed = &self.plan[id];
        if let Some(ended) = &placed.ended {
            let (is_shared, ended) =
                (placed.life.scope == Scope::Global, of_instance(placed, ended, pointer));
            self.note(b, Fact::Frees, vec![pointer.clone()]);
            self.race_with_all(b, id, pointer);
            self.switch_point(b, is_shared);
            // What reuses the stack comes after the task's earlier stores.
            if is_shared && self.is_weak() {
                b.push(StmtKind::StoreBarrier);
                b.push(StmtKind::Store(ended, true.into()));
            } else {
                b.assign(ended, true);
            }
            self.note(b, Fact::Ended, vec![pointer.clone()]);
        }
    }

    pub fn release_thread_locals(&self, b: &mut Builder) {
        for id in self.plan.facts.memory.thread_locals() {
            if let (Some(own), true) = (&self.plan[id].own, self.plan[id].ends_in_view()) {
                let pointer = b.save("own", own).get();
                self.release(b, id, &pointer);
            }
        }
    }

    pub fn free(&self, b: &mut Builder, addr: &AbstractAddress) {
        let (plan, pointer) = (self.plan, &addr.base);
        let mut valid = vec![fold::all([addr.bases.may_be(0).into(), with(BinOp::Eq, pointer, 0)])];
        let (mut races, mut arms, mut is_shared) = (Vec::new(), Vec::new(), false);
        let mut repeats = Vec::new();
        for id in addr.bases.objects().filter(|&id| plan.facts.memory.objects[id].is_heap()) {
            let Some(ended) = &plan[id].ended else { continue };
            let ended = of_instance(&plan[id], ended, pointer);
            let is_start = match addr.bases.as_pointer() {
                Some((_, offset)) => (offset == 0).into(),
                None => points_to(plan, pointer, id, Interval::ZERO),
            };
            valid.push(fold::all([is_start.clone(), !ended.get()]));
            repeats.push(fold::all([is_start.clone(), ended.get()]));
            races.push((is_start.clone(), b.block(|b| self.race_with_all(b, id, pointer))));
            arms.push((is_start, b.block(|b| b.assign(ended, true))));
            is_shared |= plan[id].life.scope == Scope::Global;
        }
        self.fence(b);
        self.note(b, Fact::Frees, vec![pointer.clone()]);
        first_of(b, races);
        self.switch_point(b, is_shared);
        require_valid(b, (fold::any(valid), Claim::ValidFree), pointer, || !fold::any(repeats));
        first_of(b, arms);
        self.note(b, Fact::Ended, vec![pointer.clone()]);
    }

    pub fn size_of(&self, addr: &AbstractAddress) -> Expr {
        let (pointer, ty) = (&addr.base, addr.base.ty());
        addr.bases.objects().fold(number(0, ty), |otherwise, id| {
            let size = self.instance_size(id, pointer);
            select(&points_to(self.plan, pointer, id, Interval::ANY), size, otherwise)
        })
    }

    pub fn object_start(&self, addr: &AbstractAddress) -> Expr {
        let (pointer, ty) = (&addr.base, addr.base.ty());
        addr.bases.objects().fold(number(0, ty), |otherwise, id| {
            let Placement { arena, life, .. } = &self.plan[id];
            let first = number(arena.address(0), ty);
            let instances = ((1i128 << arena.instance_bits) - 1) << arena.slot_bits();
            let instance = with(BinOp::BitAnd, pointer, instances);
            let start = if life.is_numbered {
                fold::binary(BinOp::BitOr, &first, &instance)
            } else {
                first
            };
            select(&points_to(self.plan, pointer, id, Interval::ANY), start, otherwise)
        })
    }

    /// Of the instance that `pointer` points into.
    pub fn instance_size(&self, id: ObjectId, pointer: &Expr) -> Expr {
        let placed = &self.plan[id];
        let size = placed.size.as_ref().map(|size| of_instance(placed, size, pointer).get());
        size.unwrap_or_else(|| number(placed.sizes.high, pointer.ty()))
    }
}
